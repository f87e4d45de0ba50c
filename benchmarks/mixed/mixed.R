# Times a mixed model's whole posterior against the point estimates of lme4 and glmmTMB.
# Usage: Rscript benchmarks/mixed/mixed.R MIXWELL

mixwell <- normalizePath(commandArgs(trailingOnly = TRUE)[1])
set.seed(1)

effect <- function(group, sd) rnorm(max(group), 0, sd)[group]
nested <- function(parents, each) rep(seq_along(parents), rpois(length(parents), each - 1) + 1)

ratings <- function(rows, people, items) {
  d <- data.frame(a = sample(people, rows, TRUE), b = sample(items, rows, TRUE), x = rnorm(rows))
  d$y <- 0.3 * d$x + effect(d$a, 0.5) + effect(d$b, 0.7) + rnorm(rows)
  d
}

growth <- function(people) {
  d <- expand.grid(x = 0:7, a = seq_len(people))
  d$y <- 10 + effect(d$a, 3) + (1 + effect(d$a, 0.5)) * d$x + rnorm(nrow(d))
  d
}

clustered <- function(outer, inner, each) {
  parent <- nested(seq_len(outer), inner)
  b <- nested(parent, each)
  d <- data.frame(a = parent[b], b = b, x = rnorm(length(b)))
  eta <- 0.4 * d$x + effect(d$a, 0.6) + effect(d$b, 0.5)
  d$count <- rpois(nrow(d), exp(1 + eta))
  d$event <- rbinom(nrow(d), 1, plogis(eta))
  d
}

problem <- function(formula, family, data) list(formula = formula, family = family, data = data)
problems <- list(
  problem(y ~ x + (x | a), "gaussian", growth(30)),
  problem(y ~ x + (x | a), "gaussian", growth(2000)),
  problem(y ~ x + (1 | a) + (1 | b), "gaussian", ratings(50000, 2000, 800)),
  problem(count ~ x + (1 | a) + (1 | b), "poisson", clustered(30, 4, 4)),
  problem(count ~ x + (1 | a) + (1 | b), "poisson", clustered(100, 5, 10)),
  problem(event ~ x + (1 | a) + (1 | b), "binomial", clustered(200, 5, 20))
)

# The middle of three runs, or one run if it is slow.
seconds <- function(call) {
  once <- function() system.time(suppressMessages(suppressWarnings(call())))[["elapsed"]]
  first <- once()
  if (first > 2) first else median(c(first, once(), once()))
}

invisible(lapply(c("lme4", "glmmTMB"), loadNamespace))
cat("| Formula | Family | Rows | mixwell | lme4 | glmmTMB | Ratio |\n")
cat("|---|---|--:|--:|--:|--:|--:|\n")
for (own in problems) {
  table <- tempfile(fileext = ".csv")
  write.csv(own$data, table, row.names = FALSE)
  text <- deparse(own$formula)
  family <- if (own$family == "binomial") "bernoulli" else own$family
  arguments <- c("fit", text, table, "--family", family, "--out", tempfile(), "--force")
  ours <- seconds(function() {
    stopifnot(system2(mixwell, shQuote(arguments), stdout = FALSE, stderr = FALSE) == 0)
  })
  peers <- c(
    seconds(function() {
      if (own$family == "gaussian") return(lme4::lmer(own$formula, own$data))
      lme4::glmer(own$formula, own$data, own$family)
    }),
    seconds(function() glmmTMB::glmmTMB(own$formula, own$data, own$family))
  )
  figures <- signif(c(ours, peers, min(peers) / ours), 2)
  shown <- paste0("`", gsub("|", "\\|", text, fixed = TRUE), "`")
  cells <- c(shown, family, nrow(own$data), figures)
  cat("|", paste(cells, collapse = " | "), "|\n")
}
