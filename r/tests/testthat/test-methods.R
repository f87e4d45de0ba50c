test_that("variables have brms's names", {
  expect_equal(colnames(as.matrix(growth))[1:7], c(
    "b_Intercept", "b_Time", "sd_Chick__Intercept", "sd_Chick__Time", "cor_Chick__Intercept__Time",
    "sigma", "r_Chick[18,Intercept]"
  ))
  several <- quick(bf(mvbind(Sepal.Length, Sepal.Width) ~ Petal.Width), iris)
  expect_contains(colnames(as.matrix(several)), c(
    "b_SepalWidth_Petal.Width", "sigma_SepalLength", "rescor__SepalLength__SepalWidth"
  ))
  expect_same(posterior_epred(several)[, , 2], posterior_epred(several, resp = "SepalWidth"))
  expect_equal(dim(log_lik(several)), c(100, 150))
})

test_that("coefficients, effects and spreads agree with nlme", {
  d <- as.data.frame(nlme::Orthodont)
  fit <- mixwell(distance ~ age + (1 | Subject), d, seed = 1)
  reference <- nlme::lme(distance ~ age, d, ~ 1 | Subject)
  close <- function(found, wanted) expect_lt(max(abs(found[, 1] - wanted) / found[, 2]), 0.5)
  close(fixef(fit), fixef(reference))
  levels <- rownames(ranef(fit)$Subject)
  close(ranef(fit)$Subject[, , 1], ranef(reference)[levels, 1])
  close(coef(fit)$Subject[, , "Intercept"], coef(reference)[levels, 1])
  close(do.call(rbind, lapply(VarCorr(fit), `[[`, "sd")), as.numeric(VarCorr(reference)[, 2]))
})

test_that("predictions follow from the draws", {
  own <- coef(growth, summary = FALSE)$Chick[, as.character(chicks$Chick), ]
  mean <- own[, , "Intercept"] + own[, , "Time"] * rep(chicks$Time, each = nrow(own))
  sigma <- c(as.matrix(growth, "sigma"))
  observed <- rep(chicks$weight, each = nrow(own))
  expect_same(posterior_epred(growth), mean)
  expect_same(posterior_epred(growth, draw_ids = c(9, 2)), mean[c(9, 2), ])
  expect_same(log_lik(growth), dnorm(observed, mean, sigma, log = TRUE))
  expect_same(residuals(growth, method = "posterior_epred", summary = FALSE), observed - mean)
  noise <- (posterior_predict(growth, seed = 1) - mean) / sigma
  expect_lt(abs(sd(noise) - 1), 4 / sqrt(2 * length(noise)))
  expect_same(
    posterior_epred(growth, data.frame(Time = 2), re_formula = NA), fixef(growth, FALSE) %*% 1:2
  )
  spread <- VarCorr(growth, summary = FALSE)$Chick
  expect_same(spread$cov[, 1, 2], spread$cor[, 2, 1] * spread$sd[, 1] * spread$sd[, 2])
})

test_that("re_formula keeps some groupings, and new levels are named", {
  fit <- quick(mpg ~ (1 | cyl) + (1 | gear), mtcars)
  expect_same(
    posterior_epred(fit, data.frame(cyl = 6), re_formula = ~ (1 | cyl)),
    coef(fit, summary = FALSE)$cyl[, "6", 1]
  )
  expect_error(fitted(growth, re_formula = ~ (1 | Chick)), "all the fit's terms")
  expect_warning(fitted(growth, data.frame(Time = 1, Chick = "z")), "`z`")
  fresh <- expect_silent(fitted(growth, data.frame(Time = 12), allow_new_levels = TRUE))
  expect_gt(fresh[, 2], 3 * fitted(growth, data.frame(Time = 12), re_formula = NA)[, 2])
})

test_that("classes have brms's shapes", {
  binary <- quick(am ~ wt, mtcars, bernoulli())
  expect_same(posterior_epred(binary), plogis(posterior_linpred(binary)))
  expect_setequal(posterior_predict(binary), 0:1)
  three <- quick(Species ~ Sepal.Length, iris, categorical())
  chances <- posterior_epred(three, data.frame(Sepal.Length = 6))
  b <- fixef(three, summary = FALSE)[, c("muvirginica_Intercept", "muvirginica_Sepal.Length")]
  expect_same(log(chances[, 1, "virginica"] / chances[, 1, "setosa"]), b %*% c(1, 6))
  expect_gt(predict(three)[14, "P(Y = setosa)"], 0.9)
  ranked <- quick(ordered(gear) ~ wt, mtcars, cumulative())
  expect_equal(rownames(fixef(ranked)), c("Intercept[1]", "Intercept[2]", "wt"))
})

test_that("summaries, effects and comparisons agree with the draws", {
  slope <- fixef(line, summary = FALSE)[, "wt"]
  expect_same(summary(line, prob = 0.5)$fixed["wt", "u-50% CI"], quantile(slope, 0.75))
  expect_output(print(growth), "cor(Intercept,Time)", fixed = TRUE)
  expect_equal(effects(line, "wt", slope = TRUE)$mean, mean(slope), tolerance = 1e-6)
  expect_equal(effects(growth, "Chick"), effects(growth, "Chick", groups = "fitted"))
  expect_same(effects(line, by = "am")$mean, tapply(fitted(line)[, 1], mtcars$am, mean))
  flat <- mixwell(mpg ~ 1, mtcars, seed = 1)
  expect_equal(compare(flat, line)$run, c("line", "flat"))
  expect_true("rmse" %in% evaluate_fit(line, mtcars)$measure)
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_identical(plot(line), line)
})

test_that("the coefficients of classes in groups give their log odds", {
  d <- transform(iris, g = 1:5)
  for (formula in c(Species ~ Sepal.Width + (1 | g), Species ~ Sepal.Width + (Sepal.Width || g))) {
    expect_message(fit <- quick(formula, d), "categorical")
    chances <- posterior_epred(fit, data.frame(Sepal.Width = 1, g = 3))[, 1, ]
    own <- coef(fit, summary = FALSE)$g[, "3", ]
    expect_same(
      log(chances[, "virginica"] / chances[, "setosa"]),
      own[, "muvirginica_Intercept"] + own[, "muvirginica_Sepal.Width"]
    )
  }
})

test_that("new observations of several responses are as correlated as the model says", {
  for (rescor in c(TRUE, FALSE)) {
    fit <- mixwell(bf(mvbind(mpg, wt) ~ 1) + set_rescor(rescor), mtcars, seed = 1)
    new <- posterior_predict(fit, seed = 1) - posterior_epred(fit)
    wanted <- if (rescor) mean(as.matrix(fit, "rescor__mpg__wt")) else 0
    expect_lt(abs(cor(c(new[, , 1]), c(new[, , 2])) - wanted), 0.02)
  }
})

test_that("the habits of lm get an answer or a reason", {
  reference <- lm(mpg ~ wt, mtcars)
  expect_equal(confint(line), confint(reference), tolerance = 0.02, ignore_attr = TRUE)
  expect_equal(sigma(line), sigma(reference), tolerance = 0.06)
  expect_error(mixwell(mpg ~ wt, mtcars, subset = hp > 100), "unknown arguments: `subset`")
  expect_error(mixwell(mpg ~ wt, mtcars, weights = hp), "weights go in the formula")
  expect_error(mixwell(mpg ~ wt, list(mtcars, mtcars)), "brm_multiple")
  expect_error(fitted(line, data.frame(Wt = 3)), "`Wt`")
})

test_that("update() keeps the priors that still apply", {
  priors <- prior(lkj(2), class = cor) + prior(normal(0, 33), class = b)
  slopes <- quick(weight ~ Time + (Time | Chick), chicks, prior = priors)
  expect_message(suppressWarnings(flat <- update(slopes, . ~ Time + (1 | Chick))), "lkj")
  expect_contains(prior_summary(flat)$prior, "normal(0, 33)")
})
