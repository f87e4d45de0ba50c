chicks <- as.data.frame(ChickWeight)[ChickWeight$Time %in% c(0, 4, 8, 12), ]
chicks$Chick <- factor(chicks$Chick, ordered = FALSE)
growth <- mixwell(weight ~ Time + (Time | Chick), chicks, seed = 1)
line <- mixwell(mpg ~ wt, mtcars, seed = 1)

# Too short to pass its checks, for tests that hold in every draw.
quick <- function(...) {
  suppressWarnings(
    mixwell(..., chains = 2, draws = 50, warmup = 100, seed = 1),
    classes = "mixwell_sampling_warning"
  )
}

# With vague priors, the posterior is centred on the least-squares fit.
expect_near <- function(fit, reference) {
  found <- fixef(fit)
  wanted <- stats::coef(reference)
  testthat::expect_setequal(rownames(found), brms_name(names(wanted)))
  found <- found[brms_name(names(wanted)), , drop = FALSE]
  testthat::expect_lt(max(abs(found[, "Estimate"] - wanted) / found[, "Est.Error"]), 0.3)
}

expect_same <- function(found, wanted) {
  testthat::expect_equal(c(found), c(wanted), ignore_attr = TRUE)
}
