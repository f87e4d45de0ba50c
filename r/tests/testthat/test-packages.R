test_that("posterior and loo agree with the library", {
  skip_if_not_installed("posterior")
  skip_if_not_installed("loo")
  table <- posterior::summarise_draws(growth)
  expect_same(table$rhat[1:2], summary(growth)$fixed$Rhat)
  expect_same(posterior::rhat(growth)[1:2], table$rhat[1:2])
  expect_equal(as_draws_df(line, variable = "b_wt")$b_wt, c(as.matrix(line, "b_wt")))
  flat <- mixwell(mpg ~ 1, mtcars, seed = 1)
  ours <- compare(line, flat, refit = FALSE)
  expect_equal(loo(line)$estimates["elpd_loo", 1], ours$elpd_psis[1], tolerance = 1e-3)
  expect_equal(loo_compare(flat, line)[2, "elpd_diff"], ours$elpd_diff[2], tolerance = 1e-3)
  expect_named(loo::loo(line, flat)$loos, c("line", "flat"))
})

test_that("bayesplot draws a fit", {
  skip_if_not_installed("bayesplot")
  expect_contains(pp_check(line)$data$value, mtcars$mpg)
  grouped <- bayesplot::pp_check(line, "intervals_grouped", group = "am", x = "wt")
  expect_setequal(grouped$data$x, mtcars$wt)
  expect_same(bayesplot::mcmc_intervals_data(line, "b_wt")$m, median(as.matrix(line, "b_wt")))
})

counts <- mixwell(breaks ~ wool * tension, warpbreaks, poisson(), seed = 1)

test_that("emmeans gives the means of glm, on both scales", {
  skip_if_not_installed("emmeans")
  means <- function(fit, ...) summary(emmeans::emmeans(fit, ~ tension | wool, ...))
  reference <- means(glm(breaks ~ wool * tension, poisson, warpbreaks), type = "response")
  expect_lt(max(abs(means(counts, type = "response")$rate - reference$rate) / reference$SE), 0.2)
  expect_equal(means(counts, epred = TRUE)$emmean, means(counts, type = "response")$rate)
  trend <- summary(emmeans::emtrends(growth, ~1, "Time"))
  expect_equal(trend$Time.trend, median(as.matrix(growth, "b_Time")))
})

test_that("marginaleffects agrees with effects()", {
  skip_if_not_installed("marginaleffects")
  theirs <- marginaleffects::avg_comparisons(counts, variables = "wool")
  ours <- effects(counts, "wool", contrast = "baseline")
  expect_same(c(theirs$estimate, theirs$conf.low), c(ours$median, ours$q2.5))
  expect_warning(slopes <- marginaleffects::avg_slopes(growth, re_formula = NA), "not known")
  expect_equal(slopes$estimate, median(as.matrix(growth, "b_Time")), tolerance = 1e-6)
  grid <- marginaleffects::predictions(line, newdata = marginaleffects::datagrid(wt = 2:3))
  expect_same(grid$estimate, fitted(line, data.frame(wt = 2:3), robust = TRUE)[, 1])
})

test_that("brms's hypothesis() takes a fit", {
  skip_if_not_installed("brms")
  found <- brms::hypothesis(line, "wt < -5")$hypothesis
  expect_equal(found$Post.Prob, estimate(line, "b[wt] < -5")$mean)
})

test_that("marginaleffects' hypotheses() has the posterior's mean and spread", {
  skip_if_not_installed("marginaleffects")
  found <- marginaleffects::hypotheses(counts, "b_tensionM - b_tensionH = 0")
  gap <- c(as.matrix(counts, c("b_tensionM", "b_tensionH")) %*% c(1, -1))
  expect_equal(c(found$estimate, found$std.error), c(mean(gap), sd(gap)), tolerance = 1e-5)
})

test_that("the generics of a brms script take a fit", {
  skip_if_not_installed("brms")
  found <- brms::conditional_effects(counts)
  expect_named(found, c("wool", "tension", "wool:tension"))
  new <- data.frame(wool = "A", tension = c("L", "M", "H"))
  expect_same(found$tension$estimate__, fitted(counts, new, robust = TRUE)[, 1])
  curve <- brms::conditional_effects(growth, robust = FALSE)$Time
  expect_equal(curve$estimate__[1], fixef(growth)["Intercept", 1])
  expect_s3_class(plot(found, points = TRUE, plot = FALSE)[[3]], "ggplot")
  cases <- quick(ncases | trials(ncases + ncontrols) ~ agegp, esoph, binomial())
  expect_same(brms::conditional_effects(cases)$agegp$estimate__, effects(cases, "agegp")$median)
  scores <- evaluate_fit(line)
  expect_equal(brms::bayes_R2(line)[1], scores$in_sample[scores$measure == "bayes_r_squared"],
               tolerance = 0.05)
  expect_equal(brms::ngrps(growth)$Chick, nlevels(chicks$Chick))
  expect_same(brms::posterior_summary(line, variable = "b_wt"), fixef(line)["wt", ])
})

test_that("compare() and report() share their names", {
  skip_if_not_installed("loo")
  code <- "fit <- mixwell(mpg ~ wt, mtcars); stopifnot(compare(fit, other = fit)$run[1] == 'fit');
    stopifnot(inherits(suppressWarnings(compare(loo(fit), loo(fit))), 'compare.loo'));
    attach(list(report = function(x) x + 1), length(search()), warn.conflicts = FALSE);
    stopifnot(report(1) == 2)"
  script <- shQuote(paste("suppressMessages({ library(loo); library(mixwell) });", code))
  expect_equal(system2(file.path(R.home("bin"), "Rscript"), c("-e", script)), 0)
  expect_error(report(1), "expected a fit")
})

test_that("emmeans undoes a link once, whatever the response, and in a run that was read back", {
  skip_if_not_installed("emmeans")
  means <- function(fit) summary(emmeans::emmeans(fit, ~wool, type = "response"))[[2]]
  medians <- function(fit) fitted(fit, data.frame(wool = c("A", "B")), robust = TRUE)[, 1]
  events <- mixwell(I(breaks > 25) ~ wool, warpbreaks, bernoulli(), seed = 1)
  rounded <- mixwell(round(breaks) ~ wool, warpbreaks, poisson(), seed = 1)
  for (fit in list(events, rounded, read_run(write_run(rounded, tempfile())))) {
    expect_equal(means(fit), medians(fit), tolerance = 1e-5)
  }
  logs <- mixwell(log(breaks) ~ wool, warpbreaks, seed = 1)
  expect_equal(means(logs), exp(medians(logs)), tolerance = 1e-5)
})

test_that("conditional effects take curves, and give each panel its own points", {
  skip_if_not_installed("brms")
  curve <- quick(bf(mpg ~ a * wt^b, a + b ~ 1, nl = TRUE), mtcars,
                 prior = c("a ~ normal(40, 20)", "b ~ normal(0, 1)"))
  expect_named(brms::conditional_effects(curve), "wt")
  panels <- brms::conditional_effects(counts, "tension", data.frame(wool = c("A", "B")))
  points <- attr(panels$tension, "points")
  expect_same(points$resp__[points$cond__ == 2], warpbreaks$breaks[warpbreaks$wool == "B"])
})

test_that("hypotheses can be about each level, and fits can be weighed", {
  skip_if_not_installed("brms")
  found <- brms::hypothesis(growth, "Time > 6", scope = "coef", group = "Chick")$hypothesis
  expect_same(found$Post.Prob, colMeans(coef(growth, summary = FALSE)$Chick[, , "Time"] > 6))
  flat <- mixwell(mpg ~ 1, mtcars, seed = 1)
  theirs <- loo::loo_model_weights(flat, line)
  expect_equal(brms::model_weights(flat, line), c(theirs), tolerance = 0.02)
})
