test_that("model text gives the conjugate posterior", {
  fit <- mixwell_model("mu ~ normal(0, 5); y ~ normal(mu, 1)", data.frame(y = 1:4), seed = 1)
  found <- estimate(fit, "mu")
  expect_lt(abs(found$mean - 10 / 4.04), 4 * found$mcse_mean)
  expect_equal(mean(as.matrix(fit, "mu")), found$mean)
  expect_output(print(fit), "Converged")
})

test_that("a formula's text runs to the same draws", {
  fit <- mixwell_model(model_code(mpg ~ wt, mtcars), mtcars, seed = 1)
  expect_identical(as.array(fit, native = TRUE), as.array(line, native = TRUE))
})

test_that("priors reach the parameters that they name", {
  priors <- c(
    prior(normal(0, 2), class = b), prior(normal(1, 3), coef = "ITimeE2"),
    prior(exponential(2), class = sd, group = Chick), prior(lkj(3), class = cor),
    prior(normal(0, 4), dpar = sigma, lb = 0)
  ) + set_prior("normal(40, 7)", class = "Intercept")
  code <- model_code(bf(weight ~ Time + I(Time^2) + (Time | Chick), sigma ~ Time), chicks,
                     prior = priors)
  for (law in c("exponential(2)", "lkj_corr(3)", "truncated(normal(0, 4), lower = 0)",
                "centred_intercept ~ normal(40, 7)")) {
    expect_match(code, law, fixed = TRUE)
  }
  tight <- quick(mpg ~ wt + I(wt^2), mtcars, prior = prior(normal(7, 0.001), coef = IwtE2))
  expect_equal(fixef(tight)["IwtE2", 1], 7, tolerance = 0.001)
  expect_true("normal(7, 0.001)" %in% prior_summary(tight)$prior)
})

test_that("families may be objects, functions or names", {
  code <- function(family) model_code(am ~ wt, mtcars, family = family)
  expect_identical(code(bernoulli), code("bernoulli"))
  expect_identical(code(bernoulli(probit)), code(c("bernoulli", "probit")))
  expect_false(identical(code(bernoulli("probit")), code("bernoulli")))
  expect_near(
    mixwell(breaks ~ wool, warpbreaks, poisson("sqrt"), seed = 1),
    glm(breaks ~ wool, poisson("sqrt"), warpbreaks)
  )
})

test_that("brms's own objects mean what ours do", {
  skip_if_not_installed("brms")
  codes <- function(from) {
    with(from, list(
      model_code(
        bf(mpg ~ wt, sigma ~ wt, nu = 4), mtcars, student(), prior(normal(0, 1), class = b)
      ),
      model_code(
        bf(mpg ~ a * exp(b * wt), a + b ~ 1, nl = TRUE), mtcars,
        prior = prior(normal(30, 9), nlpar = a, lb = 0) + prior(normal(0, 1), nlpar = b)
      ),
      model_code(bf(mpg ~ wt) + bf(carb ~ wt, family = poisson()) + set_rescor(FALSE), mtcars),
      model_code(bf(mvbind(mpg, hp) ~ wt) + set_rescor(TRUE), mtcars),
      model_code(gear ~ wt, mtcars, cumulative("probit")),
      model_code(mpg ~ 1, mtcars, mixture(gaussian, student))
    ))
  }
  names <- c("bf", "prior", "student", "set_rescor", "cumulative", "mixture")
  theirs <- suppressMessages(codes(sapply(names, getExportedValue, ns = "brms")))
  statements <- function(code) sub("^[^\n]*\n", "", code)
  expect_equal(lapply(theirs, statements), lapply(codes(list()), statements))
})

test_that("iter counts warm-up, as in brms, and set.seed repeats a fit", {
  fit <- function() {
    set.seed(3)
    as.array(mixwell(mpg ~ wt, mtcars, chains = 3, iter = 3000, cores = 1, backend = "rstan"))
  }
  expect_equal(dim(fit())[1:2], c(1500, 3))
  expect_identical(fit(), fit())
})

test_that("update changes only what it is told to", {
  fit <- quick(carb | trunc(lb = 1) ~ wt, mtcars, family = poisson())
  more <- suppressWarnings(update(fit, . ~ . + hp, newdata = mtcars[1:20, ]))
  direct <- quick(carb | trunc(lb = 1) ~ wt + hp, mtcars[1:20, ], family = poisson())
  expect_identical(as.array(more), as.array(direct))
})

test_that("mistakes are conditions, with R's spelling of the remedy", {
  expect_error(mixwell(mpg ~ wtt, mtcars), "`wt`", class = "mixwell_error")
  expect_error(mixwell(mpg ~ wt, mtcars, chians = 2), "`chians`")
  expect_error(mixwell(mpg ~ wt, mtcars, chains = 5000), "^`chains` must be from 1 to")
  expect_error(mixwell(mpg ~ wt, mtcars, seed = -1), "`seed` must be")
  expect_error(mixwell(mpg ~ wt, mtcars, iter = 10, warmup = 10), "includes `warmup`")
  expect_error(mixwell(yield ~ (1 | gr(block, cov = A)), npk), "data2 = list(A", fixed = TRUE)
  expect_error(mixwell(~wt, mtcars), "must have a response")
  expect_error(mixwell(mpg ~ wt, mtcars[0, ]), class = "mixwell_error")
  expect_error(fitted(line, data.frame(hp = 1)), "`wt`", class = "mixwell_error")
  expect_warning(mixwell(mpg ~ wt, mtcars, draws = 20), class = "mixwell_sampling_warning")
})

test_that("repeated measures and shrinkage have brms's names", {
  fit <- quick(
    weight ~ Time + unstr(Time, Chick), chicks,
    prior = c(prior(lkj(2), class = cortime), prior(R2D2(0.3, 4), class = b))
  )
  expect_true(all(c("cortime__0__4", "R2D2_R2") %in% colnames(as.matrix(fit))))
})

test_that("a diffusion predicts its time, and scores its decision too", {
  fit <- quick(qsec | dec(am) ~ wt, mtcars, family = wiener())
  expect_gt(min(posterior_predict(fit) - as.matrix(fit)[, "ndt"]), 0)
  expect_same(log_lik(fit), log_lik(fit, resp = "qsec") + log_lik(fit, resp = "am"))
  expect_identical(unique(evaluate_fit(fit)$response), c("am", "qsec"))
})

test_that("newdata2 gives a new level the effect of its twin", {
  kin <- matrix(c(1, 0, 0, 0, 1, 1, 0, 1, 1), 3, dimnames = list(0:2, 0:2))
  fit <- quick(mpg ~ (1 | gr(am, cov = A)), mtcars, data2 = list(A = kin[1:2, 1:2]))
  both <- posterior_epred(fit, data.frame(am = 1:2), newdata2 = list(A = kin))
  expect_equal(both[, 2], both[, 1], tolerance = 0.01)
  expect_error(posterior_epred(fit, data.frame(am = 2)), "newdata2")
})

test_that("without its series, a row has only its trend", {
  fit <- quick(bf(weight ~ Time, autocor = ~ cosy(Time, Chick)), chicks)
  trend <- as.matrix(fit)[, c("b_Intercept", "b_Time")] %*% rbind(1, chicks$Time)
  expect_same(posterior_epred(fit, incl_autocor = FALSE), trend)
  expect_gt(max(abs(posterior_epred(fit) - trend)), 1)
})
