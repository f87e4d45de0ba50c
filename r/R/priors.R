#' Priors
#'
#' These state priors as brms's functions of the same names do. `prior()` takes its arguments
#' without quotes, and `set_prior()` takes strings. Join several with `c()` or `+`. While brms is
#' attached they call brms's own, whose results [mixwell()] also takes.
#'
#' A parameter with no stated prior has a proper default in the units of the data, where brms's
#' would often be flat. `get_prior()` lists the defaults, and `prior_summary()` those of a fit.
#'
#' @param prior A distribution, such as `normal(0, 1)` or `horseshoe()`.
#' @param class The kind of parameter: `b`, `Intercept`, `sd`, `cor`, `sigma` and the like.
#' @param coef One coefficient.
#' @param group One grouping.
#' @param resp One response.
#' @param dpar,nlpar The parameter whose formula is meant.
#' @param lb,ub Bounds, which truncate the distribution.
#' @param ... For `prior()`, the arguments of `set_prior()`. For `get_prior()`, those of
#'   [model_code()].
#' @param object A fit.
#' @return A data frame with a row for each prior.
#' @examples
#' prior(normal(0, 1), class = b) + prior(exponential(1), class = sigma)
#' get_prior(mpg ~ wt, mtcars)
#' @export
prior <- function(prior, ...) {
  if (brms_is_attached()) return(from_brms("prior"))
  words <- lapply(as.list(match.call())[-1], function(x) if (is.character(x)) x else as_text(x))
  do.call(set_prior, words)
}

#' @rdname prior
#' @export
set_prior <- function(prior, class = "b", coef = "", group = "", resp = "", dpar = "", nlpar = "",
                      lb = NA, ub = NA) {
  if (brms_is_attached()) return(from_brms("set_prior"))
  lb <- as.character(lb)
  ub <- as.character(ub)
  rows <- data.frame(prior, class, coef, group, resp, dpar, nlpar, lb, ub)
  structure(rows, class = c("mixwellprior", "data.frame"))
}

#' @export
c.mixwellprior <- function(...) {
  if (!all(vapply(list(...), is.data.frame, NA))) fail("join priors and text with `list()`")
  do.call(rbind, lapply(list(...), function(x) x[names(..1)]))
}

#' @export
`+.mixwellprior` <- function(e1, e2) c(e1, e2)

#' @rdname prior
#' @export
get_prior <- function(...) {
  if (brms_is_attached()) return(from_brms("get_prior"))
  prior_table(expand(..., env = parent.frame())$priors)
}

#' @rdname prior
#' @export
prior_summary <- function(object, ...) {
  if (!is_fit(object)) return(rstantools::prior_summary(object, ...))
  prior_table(object$priors)
}

#' @exportS3Method rstantools::prior_summary
prior_summary.mixwellfit <- function(object, ...) prior_summary(object)

prior_table <- function(priors) {
  data.frame(parameter = as.character(names(priors)), prior = as.character(priors))
}

# Priors as the library reads them. `labels` gives each variable's, and is evaluated only if needed.
prior_statements <- function(prior, model, labels) {
  if (is.null(prior) || is.character(prior)) return(prior)
  if (is.list(prior) && !is.data.frame(prior)) {
    return(unlist(lapply(prior, prior_statements, model, labels)))
  }
  if (!inherits(prior, c("mixwellprior", "brmsprior"))) {
    fail("`prior` must come from `prior()` or `set_prior()`, or be text: \"b ~ normal(0, 1)\"")
  }
  responses <- unlist(lapply(model$forms, function(form) all.vars(form$formula[[2]])))
  is_given <- function(cell) !is.na(cell) && nzchar(cell)
  rows <- lapply(seq_len(nrow(prior)), function(i) lapply(unclass(prior), `[`, i))
  bounds_alone <- function(row) {
    !nzchar(row$prior) && (is_given(row$lb) || is_given(row$ub)) && !isTRUE(row$source == "default")
  }
  vapply(Filter(function(row) nzchar(row$prior) || bounds_alone(row), rows), function(row) {
    resp <- c(responses[response_name(responses) == row$resp], row$resp)[1]
    class <- sub("^L(rescor|cortime)$", "\\1", sub("^L$", "cor", row$class))
    parts <- c(class, row$group, row$dpar, row$nlpar, resp)
    target <- gsub("[^[:alnum:]_]", "_", paste(parts[nzchar(parts)], collapse = "_"))
    if (nzchar(row$coef)) {
      known <- if (row$coef != "Intercept") labels[[target]]
      coef <- c(known[brms_name(known) == row$coef], row$coef)[1]
      is_scalar <- row$class == "sd" && length(labels[[target]]) == 0 && coef == "Intercept"
      if (!is_scalar) target <- sprintf("%s[%s]", target, encodeString(coef, quote = "\""))
    }
    bounds <- c(lower = if (is_given(row$lb)) row$lb, upper = if (is_given(row$ub)) row$ub)
    law <- if (nzchar(row$prior)) row$prior else "flat()"
    if (length(bounds) > 0) {
      law <- sprintf("truncated(%s, %s)", law, paste(names(bounds), "=", bounds, collapse = ", "))
    }
    paste(target, "~", law)
  }, "")
}
