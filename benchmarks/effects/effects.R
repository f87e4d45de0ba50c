# Holds `mixwell effects` to marginaleffects and emmeans on rstanarm's fits.
# Usage: Rscript benchmarks/effects/effects.R MIXWELL
#
# Each side fits its own model under weak priors. A gap is in posterior standard deviations. Times
# are processor milliseconds: of the peer's call in a warm R, of the command as a whole process that
# starts from the run's file, and of `effects()` in the same R, if mixwell's package is installed.
suppressMessages({
  library(marginaleffects)
  library(emmeans)
})
options(marginaleffects_posterior_center = "mean", warn = -1)
mixwell <- normalizePath(commandArgs(TRUE)[1])
setwd(tempdir())

# At an effective size of 1,000 on each side, two 5% quantiles differ by 0.095 sd. This is four
# times that.
MOST_GAP <- 0.38
REPEATS <- 20

run <- function(...) system2(mixwell, shQuote(c(...)), stdout = TRUE, stderr = FALSE)
fit <- function(name, formula, data, family) {
  write.csv(data, "data.csv", row.names = FALSE)
  invisible(run("fit", formula, "data.csv", "--family", family, "--seed", 1, "--out", name))
}
seconds <- function(time) sum(time[c("user.self", "sys.self", "user.child", "sys.child")])
figures <- function(found) {
  if (!inherits(found, "emmGrid")) {
    return(as.data.frame(found)[c("estimate", "conf.low", "conf.high")])
  }
  draws <- as.matrix(coda::as.mcmc(found))
  data.frame(colMeans(draws), t(apply(draws, 2, quantile, c(0.05, 0.95))))
}
# The mean time of a call after its first, over about a second.
warm <- function(call) {
  count <- max(1, min(200, round(1 / seconds(system.time(call())))))
  1000 * seconds(system.time(for (i in seq_len(count)) call())) / count
}
options_of <- function(columns, at = NULL, scale = NULL, ...) {
  flags <- list(...)
  spell <- function(name, value) c(paste0("--", name), if (!isTRUE(value)) value)
  spelt <- Map(spell, names(flags), flags)
  held <- Map(function(name, value) c("--at", paste0(name, "=", value)), names(at), at)
  unname(unlist(c(columns, spelt, held, if (!is.null(scale)) c("--scale", "link"))))
}
check <- function(theirs, name, ...) {
  theirs <- substitute(theirs)
  found <- NULL
  peer <- warm(function() found <<- figures(suppressMessages(eval(theirs, globalenv()))))
  arguments <- c("effects", name, options_of(...), "--format", "csv")
  ours <- read.csv(text = run(arguments))
  line <- paste(shQuote(c(mixwell, arguments)), collapse = " ")
  loop <- shQuote(sprintf("for i in $(seq %d); do %s; done", REPEATS, line))
  spent <- system.time(system2("sh", c("-c", loop), stdout = FALSE, stderr = FALSE))
  command <- 1000 * seconds(spent) / REPEATS
  call <- NA
  if (requireNamespace("mixwell", quietly = TRUE)) {
    own <- mixwell::read_run(name)
    call <- warm(function() effects(own, ...))
  }
  gap <- max(abs(as.matrix(ours[c("mean", "q5", "q95")]) - as.matrix(found)) / ours$sd)
  cat(sprintf(
    "%-66s gap %.2f  %-15s %6.0f  command %5.1f (%3.0f times)  call %5.1f (%3.0f times)\n",
    paste(c(name, options_of(...)), collapse = " "), gap,
    if ("emmeans" %in% all.names(theirs)) "emmeans" else "marginaleffects",
    peer, command, peer / command, call, peer / call
  ))
  gap < MOST_GAP
}

wells <- transform(rstanarm::wells, edu = cut(educ, c(-1, 0, 8, 20), labels = c("a", "b", "c")))
epil <- MASS::epil
linear <- rstanarm::stan_glm(
  len ~ supp * factor(dose), data = ToothGrowth,
  prior = rstanarm::normal(0, 100), refresh = 0, seed = 1
)
logistic <- rstanarm::stan_glm(
  switch ~ dist * edu + log(arsenic), binomial, wells, QR = TRUE,
  prior = rstanarm::normal(0, 100), refresh = 0, seed = 1
)
mixed <- rstanarm::stan_glmer(
  y ~ trt + lbase + period + (1 | subject), epil, poisson,
  prior = rstanarm::normal(0, 10), refresh = 0, seed = 1
)
fit("linear", "len ~ supp * factor(dose)", ToothGrowth, "gaussian")
fit("logistic", "switch ~ dist * edu + log(arsenic)", wells, "bernoulli")
fit("mixed", "y ~ trt + lbase + period + (1 | subject)", epil, "poisson")

agree <- c(
  check(
    avg_predictions(linear, variables = list(dose = c(0.5, 1, 2)), conf_level = 0.9),
    "linear", "dose"
  ),
  check(
    pairs(emmeans(linear, ~ supp | dose), reverse = TRUE),
    "linear", "supp", by = "dose", contrast = "pairwise"
  ),
  check(
    avg_comparisons(logistic, variables = list(edu = "pairwise"), conf_level = 0.9),
    "logistic", "edu", contrast = "pairwise"
  ),
  check(
    avg_slopes(logistic, variables = "arsenic", by = "edu", conf_level = 0.9),
    "logistic", "arsenic", slope = TRUE, by = "edu"
  ),
  check(
    emmeans(logistic, ~ edu, at = list(dist = 50, arsenic = 2)),
    "logistic", "edu", at = list(dist = 50, arsenic = 2), scale = "linear"
  ),
  check(avg_predictions(mixed, variables = "trt", re.form = NA, conf_level = 0.9), "mixed", "trt"),
  check(
    avg_comparisons(mixed, variables = "trt", comparison = "ratioavg", conf_level = 0.9),
    "mixed", "trt", ratio = TRUE, groups = "fitted"
  ),
  check(
    avg_slopes(mixed, variables = "period", conf_level = 0.9),
    "mixed", "period", slope = TRUE, groups = "fitted"
  ),
  check(
    emmeans(mixed, ~ trt),
    "mixed", "trt", at = list(lbase = "mean", period = "mean"), scale = "linear"
  )
)
quit(status = !all(agree))
