# Writes the tables and matrices.tsv: R's design matrices for written and for generated formulas.
# Usage: Rscript matrices.R [number of generated formulas]
#
# Under each formula, a line for each column has its name and its sums, weighted by sqrt(row number),
# over the fitted rows and over the new ones. Rows whose response is missing are dropped.

library(splines)
set.seed(1)
generated <- as.integer(c(commandArgs(TRUE), 60)[1])

made <- function(n) data.frame(
  y = round(rnorm(n), 2), x = round(runif(n, 1, 9), 2), z = round(rnorm(n), 3),
  k = sample(0:3, n, TRUE), ties = pmax(0, sample(-5:9, n, TRUE)),
  f = sample(c("a", "b", "c"), n, TRUE), g = sample(c("u", "v"), n, TRUE), old = runif(n) > 0.5
)
fitted <- made(40)
fitted$y[c(which.min(fitted$x), which.max(fitted$x), which.max(fitted$z))] <- NA
new <- made(6)
write.csv(fitted, "fitted.csv", row.names = FALSE, quote = FALSE)
write.csv(new, "new.csv", row.names = FALSE, quote = FALSE)

numbers <- c(
  "x", "z", "k", "log(x)", "log(x, 10)", "log(x, base = 3)", "sqrt(abs(z))", "I(x^2)", "I(-z^2 + 2^-1)",
  "scale(x)", "scale(z, center = FALSE)", "scale(x, scale = FALSE)", "scale(x, 2, 1/4)",
  "I(x - mean(x, na.rm = TRUE))", "I(z/sd(z))", "I(x/max(x) - median(z) * var(k))", "I(x/IQR(x))",
  "round(x)", "round(x, 1)", "round(z, 2)", "round(k/2)", "round(10 * x, -1)", "signif(z, 2)", "trunc(3 * z)",
  "I(k%%2)", "I(z%%0.3)", "I(x%%-2)", "I(z%/%0.25)", "sin(2 * pi * x)", "sign(z)", "tanh(z)",
  "plogis(z)", "qlogis(x/10)", "pnorm(z)", "pmin(x, 5, 10 * k)", "pmax(z, 0)", "ifelse(old, x, 0)",
  "as.numeric(x > 5)", "as.integer(x)", "as.numeric(factor(f))", "I((x > 5) * z)", "I(old + k)",
  "as.numeric(as.character(factor(k)))", "cut(x, 3, labels = FALSE)"
)
factors <- c(
  "f", "g", "old", "factor(k)", "I(x > 5)", "I(!old)", "I(f == \"a\" | z > 0)", "I(f != \"b\" & old)",
  "I(k %in% 1:2)", "I(k%%2 %in% 1)", "I(f %in% c(\"a\", \"c\"))", "I(x > quantile(x, 0.3))", "I(f)",
  "factor(x > 5)", "factor(k, levels = 3:0)", "factor(k, levels = 0:5)", "factor(round(x/4))",
  "factor(k, labels = c(\"none\", \"few\", \"some\", \"all\"))", "factor(k, 0:3, c(\"lo\", \"lo\", \"hi\", \"hi\"))",
  "relevel(factor(k), ref = 2)", "relevel(factor(k), \"2\")", "relevel(relevel(factor(f), \"b\"), 3)",
  "ifelse(x > 5, \"hi\", \"lo\")", "ifelse(z > 0, f, \"none\")", "ifelse(old, z > 0, FALSE)",
  "cut(x, 3)", "cut(z, c(-Inf, 0, Inf))", "cut(x, c(0, 4, Inf), right = FALSE)", "cut(1000 * x, 2)",
  "cut(k, seq(0, 3, by = 1.5), include.lowest = TRUE)", "cut(x, 2, labels = c(\"lo\", \"hi\"))",
  "cut(x, quantile(x, 0:3/3), include.lowest = TRUE)", "cut(x/1000 + 1, 3)", "interaction(f, g)", "paste(g, old)",
  "I(ordered(f, c(\"c\", \"a\", \"b\")) > \"a\")"
)
bases <- c(
  "poly(x, 2)", "poly(z, 3, raw = TRUE)", "ns(x, df = 3)", "splines::ns(z, 2)", "ns(ties, df = 4)", "bs(x, df = 5)",
  "bs(z, knots = c(-0.5, 0.5), degree = 2)", "ns(x, knots = quantile(x, 1:2/3), Boundary.knots = c(2, 8))",
  "bs(x, df = 5, intercept = TRUE)", "ns(x, df = 3, intercept = TRUE)"
)

term <- function(depth) {
  if (depth == 0 || runif(1) < 0.25) {
    return(sample(list(c("x", "z", "f", "g", "old"), numbers, factors, bases), 1, prob = c(12, 1, 2, 1))[[1]] |> sample(1))
  }
  switch(sample(3, 1, prob = c(6, 3, 1)),
    paste(term(depth - 1), sample(c("+", "*", ":", "/", "%in%", "-"), 1, prob = c(4, 3, 3, 1, 1, 1)), term(depth - 1)),
    sprintf("(%s + %s)", term(depth - 1), term(depth - 1)),
    sprintf("(x + f + %s)^%d", term(0), sample(2:3, 1))
  )
}
random <- replicate(generated, paste0(sample(c("", "0 + "), 1, prob = c(3, 1)), term(3)))
written <- c("I(x > 5)/z", "0 + I(x > 5)", "x:f + f", "f * g - f", "(z + x):g + x")

lines <- function(right) {
  frame <- model.frame(as.formula(paste("y ~", right)), fitted, drop.unused.levels = TRUE)
  terms <- delete.response(terms(frame))
  own <- model.matrix(terms, frame)
  # R recomputes most summaries on new rows, where mixwell reuses the fitted ones.
  refits <- grepl("mean|sd\\(|max\\(x\\)|IQR|quantile|cut|as.numeric\\(f|relevel|labels|scale\\(x, 2", right)
  other <- if (refits) own[0, , drop = FALSE] else suppressWarnings(
    model.matrix(terms, model.frame(terms, new, xlev = .getXlevels(terms, frame)))
  )
  sums <- function(m) if (nrow(m)) sprintf("%.11g", colSums(m * sqrt(seq_len(nrow(m))))) else ""
  kept <- colnames(own) != "(Intercept)"
  if (sum(kept) %in% 1:24) c(right, paste("", colnames(own), sums(own), sums(other), sep = "\t")[kept])
}
writeLines(unlist(lapply(c(numbers, factors, bases, written, random), lines)), "matrices.tsv")
