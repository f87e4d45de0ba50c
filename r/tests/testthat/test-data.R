test_that("factors keep their levels and contrasts, on new data too", {
  d <- warpbreaks
  d$wool <- relevel(d$wool, "B")
  expect_near(mixwell(breaks ~ wool * tension, d, seed = 1), lm(breaks ~ wool * tension, d))

  d$tension <- as.ordered(d$tension)
  d$x <- sin(seq_len(nrow(d)))
  contrasts(d$wool) <- contr.sum(2)
  formulas <- c(
    breaks ~ wool * tension, breaks ~ 0 + tension + wool, breaks ~ wool / x, breaks ~ .,
    breaks ~ tension * poly(x, 2) + offset(x)
  )
  for (formula in formulas) {
    fit <- mixwell(formula, d, seed = 1)
    expect_near(fit, lm(formula, d))
    new <- data.frame(wool = "A", tension = "H", x = d$x[20:21])
    expect_same(posterior_epred(fit, new), posterior_epred(fit)[, 20:21])
  }
  expect_error(fitted(fit, data.frame(tension = "X", x = 1)), "new level", class = "mixwell_error")
})

test_that("effects() sets the columns that R computes terms from", {
  d <- transform(warpbreaks, tension = ordered(tension), x = seq_along(wool), w = 1 + (wool == "A"))
  hinge <- function(x) pmax(x - 20, 0)
  fit <- quick(breaks | weights(w) ~ tension * wool + hinge(x), d)
  average <- function(...) weighted.mean(fitted(fit, modifyList(d, list(...)))[, 1], d$w)
  means <- sapply(levels(d$tension), function(level) average(tension = level))
  expect_same(effects(fit, "tension")$mean, means)
  steps <- effects(fit, "tension", contrast = "sequential")
  expect_equal(steps$tension, c("M - L", "H - M"))
  expect_same(steps$mean, diff(means))
  held <- effects(fit, "wool", contrast = "baseline", at = list(x = 30, tension = "H"))
  at_wool <- function(level) average(wool = level, x = 30, tension = "H")
  expect_equal(held$mean, at_wool("B") - at_wool("A"))
  expect_error(effects(fit, "x", slope = TRUE), "no slope here")
  expect_error(effects(fit, "tension", by = "wool", ratio = TRUE), "compared only alone")
  expect_error(effects(fit, at = list(tension = "X")), "has the levels")
})

test_that("the session's contrasts are used, in group terms too", {
  old <- options(contrasts = c("contr.sum", "contr.poly"))
  on.exit(options(old))
  fit <- quick(yield ~ N + (N | block), npk)
  expect_near(mixwell(mpg ~ factor(cyl), mtcars, seed = 1), lm(mpg ~ factor(cyl), mtcars))
  options(old)
  expect_equal(dimnames(ranef(fit)$block)[[3]], c("Intercept", "N1"))
  expect_same(posterior_epred(fit, npk[3, ]), posterior_epred(fit)[, 3])
})

test_that("dates, logicals, text, labelled and scaled columns are read as lm reads them", {
  d <- list(
    y = mtcars$mpg, day = as.Date("2020-01-01") + mtcars$hp, manual = mtcars$am == 1,
    shape = c("straight", "V\u00e9")[mtcars$vs + 1], z = scale(mtcars$wt),
    code = structure(mtcars$gear, labels = c(three = 3), class = "haven_labelled"),
    unused = as.list(1:32)
  )
  formula <- y ~ day + manual + shape + z + code
  fit <- mixwell(formula, d, seed = 1)
  d$code <- mtcars$gear
  expect_near(fit, lm(formula, d))
  expect_same(posterior_epred(fit, fit$data[5, ]), posterior_epred(fit)[, 5])
})

test_that("a labelled vector's own missing values are missing inside a function", {
  skip_if_not_installed("haven")
  d <- data.frame(y = cars$dist)
  d$x <- haven::labelled_spss(replace(cars$speed, 1:2, -99), na_values = -99)
  square <- function(x) unclass(x)^2
  expect_warning(mixwell(y ~ square(x), d, seed = 1), "2 of 50")
})

test_that("R computes its users' functions and variables, on new data too", {
  hinge <- function(x, at) pmax(x - at, 0)
  sqrt <- function(x) x^2
  both <- function(x) cbind(a = sin(x), b = cos(x))
  knee <- 3
  outside <- mtcars$qsec
  d <- transform(mtcars, cyl = factor(cyl))
  formulas <- c(
    mpg ~ hinge(wt, knee) + sqrt(drat), mpg ~ both(wt) + poly(hp, knee),
    mpg ~ as.numeric(cyl) + I(hinge(wt, 2)^2)
  )
  for (formula in formulas) {
    fit <- mixwell(formula, d, seed = 1)
    expect_same(posterior_epred(fit, d[7:8, ]), posterior_epred(fit)[, 7:8])
    reference <- lm(formula, d)
    expect_lt(max(abs(fitted(fit)[, 1] - fitted(reference)) / fitted(fit)[, 2]), 0.3)
  }
  labelled <- transform(d[7:8, ], cyl = as.character(cyl))
  expect_same(posterior_epred(fit, labelled), posterior_epred(fit)[, 7:8])
  expect_near(mixwell(mpg ~ outside, d, seed = 1), lm(mpg ~ outside, d))
})

test_that("rows with a missing value are dropped and counted", {
  expect_warning(
    fit <- mixwell(Ozone ~ Wind, airquality, seed = 1), "37 of 153", class = "mixwell_data_warning"
  )
  expect_equal(nobs(fit), 116)
  expect_equal(dim(log_lik(fit, ndraws = 5)), c(5, 116))
  expect_equal(is.na(fitted(fit, data.frame(Wind = c(NA, 3)))[, 1]), c(TRUE, FALSE))
})

test_that("a matrix in data2 goes by its labels", {
  kin <- 0.5^abs(outer(1:6, 1:6, "-"))
  dimnames(kin) <- list(1:6, 1:6)
  shuffled <- kin[c(2, 4, 6, 1, 3, 5), c(2, 4, 6, 1, 3, 5)]
  fit <- function(a) mixwell(yield ~ (1 | gr(block, cov = A)), npk, data2 = list(A = a), seed = 1)
  expect_equal(ranef(fit(kin))$block[, 1, 1], ranef(fit(shuffled))$block[paste(1:6), 1, 1],
               tolerance = 0.2)
})

test_that("a response may be a matrix", {
  d <- mtcars[c("wt", "cyl", "gear")]
  d$y <- cbind(cyl = d$cyl, gear = d$gear)
  fit <- quick(y ~ wt, d[c("y", "wt")], multinomial())
  expect_identical(fixef(fit), fixef(quick(cbind(cyl, gear) ~ wt, d, multinomial())))
  expect_same(log_lik(fit, d[1:2, c("y", "wt")]), log_lik(fit)[, 1:2])
})

test_that("only an ordered factor makes a response ordinal", {
  expect_match(model_code(g ~ wt, transform(mtcars, g = ordered(gear))), "ordered_logistic")
  words <- transform(mtcars, g = c("low", "Mid", "high")[gear - 2])
  expect_error(model_code(g ~ wt, words, cumulative()), "order", class = "mixwell_error")
})
