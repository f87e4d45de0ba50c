#' Checks and scores from other packages
#'
#' `loo()`, `waic()` and `loo_compare()` need the loo package, and `pp_check()` needs bayesplot.
#' [compare()] needs neither, and refits where `loo()` would only warn.
#'
#' @param x,object A fit. For `pp_check()`, `x` names a column, for the types that need one.
#' @param ... For `loo()`, further fits, and arguments of [loo::loo()]. For `loo_compare()`, further
#'   fits. For `pp_check()`, arguments of bayesplot's function.
#' @param type The end of the name of one of bayesplot's `ppc_` functions.
#' @param group The name of a column, for the grouped types.
#' @inheritParams posterior_epred
#' @return What those packages give. For several fits, `loo()` gives a list of their `loos` and
#'   their `diffs`.
#' @examples
#' fit <- mixwell(mpg ~ wt, mtcars, seed = 1)
#' if (requireNamespace("loo", quietly = TRUE)) loo(fit)
#' if (requireNamespace("bayesplot", quietly = TRUE)) pp_check(fit)
#' @export
loo <- function(x, ...) pass_on(loo::loo)

#' @rdname loo
#' @export
waic <- function(x, ...) pass_on(loo::waic)

#' @rdname loo
#' @export
loo_compare <- function(x, ...) pass_on(loo::loo_compare)

#' @rdname loo
#' @export
pp_check <- function(object, ...) bayesplot::pp_check(object, ...)

# Repeats the caller's call to another function, which may take fits' names from it.
pass_on <- function(generic) {
  call <- sys.call(sys.parent())
  call[[1]] <- generic
  eval(call, parent.frame(2))
}

#' @exportS3Method loo::loo
loo.mixwellfit <- function(x, ..., resp = NULL) {
  given <- named_fits(list(x, ...), substitute(list(x, ...)))
  are_fits <- vapply(given, is_fit, NA)
  if (any(c("reloo", "moment_match") %in% names(Filter(isTRUE, given)))) {
    fail("`compare()` refits without the rows that importance sampling cannot score")
  }
  loos <- Map(function(fit, name) {
    cells <- log_lik(fit, resp = resp)
    dim(cells) <- c(fit$about$draws, fit$about$chains, ncol(cells))
    peaks <- rep(apply(cells, 3, max), each = ndraws.mixwellfit(fit))
    arguments <- c(list(cells, r_eff = loo::relative_eff(exp(cells - peaks))), given[!are_fits])
    structure(do.call(loo::loo, arguments), model_name = name)
  }, given[are_fits], names(given)[are_fits])
  if (length(loos) == 1) loos[[1]] else list(loos = loos, diffs = loo::loo_compare(loos))
}

#' @exportS3Method loo::loo_model_weights
loo_model_weights.mixwellfit <- function(x, ..., method = "stacking") {
  fits <- named_fits(list(x, ...), substitute(list(x, ...)))
  loo::loo_model_weights(lapply(fits, function(fit) loo.mixwellfit(fit)), method = method)
}

#' @exportS3Method loo::waic
waic.mixwellfit <- function(x, ...) {
  structure(loo::waic(log_lik(x, ...)), model_name = as_text(substitute(x)))
}

#' @exportS3Method loo::loo_compare
loo_compare.mixwellfit <- function(x, ..., criterion = c("loo", "waic")) {
  fits <- named_fits(list(x, ...), substitute(list(x, ...)))
  score <- switch(match.arg(criterion), loo = loo.mixwellfit, waic = waic.mixwellfit)
  loo::loo_compare(Map(function(fit, name) {
    structure(score(fit), model_name = name)
  }, fits, names(fits)))
}

#' @rdname loo
#' @exportS3Method bayesplot::pp_check
pp_check.mixwellfit <- function(object, type = "dens_overlay", ndraws = NULL, group = NULL,
                                x = NULL, newdata = NULL, resp = NULL, re_formula = NULL,
                                ...) {
  name <- paste0("ppc_", type)
  if (!name %in% bayesplot::available_ppc()) fail("bayesplot has no `", name, "`")
  resp <- resp %||% usual_response(object)
  if (is.null(resp) && length(object$about$responses) > 1) fail("choose a response with `resp`")
  plot <- getExportedValue("bayesplot", name)
  is_loo <- startsWith(type, "loo")
  if (is_loo) {
    ndraws <- NULL
  } else if (!grepl("stat|avg|intervals|ribbon|bars|rootogram|violin|pit", type)) {
    ndraws <- ndraws %||% 10
  }
  y <- c(row_draws(object, "observed", newdata, resp = resp))
  yrep <- posterior_predict(object, newdata, resp = resp, re_formula = re_formula, ndraws = ndraws)
  seen <- !is.na(y) & !is.na(yrep[1, ])
  column <- function(name) {
    if (is.null(name)) return(NULL)
    ((newdata %||% object$data)[[name]] %||% fail("the data have no column `", name, "`"))[seen]
  }
  arguments <- list(
    y = y[seen], yrep = yrep[, seen, drop = FALSE], group = column(group), x = column(x),
    psis_object = if (is_loo) loo.mixwellfit(object, save_psis = TRUE, resp = resp)$psis_object
  )
  do.call(plot, c(Filter(Negate(is.null), arguments), list(...)))
}

#' @exportS3Method bayesplot::nuts_params
nuts_params.mixwellfit <- function(object, pars = NULL, ...) {
  draws <- as.array(object, pars %||% setdiff(object$about$statistics, "lp__"))
  data.frame(
    Chain = c(slice.index(draws, 2)), Iteration = c(slice.index(draws, 1)),
    Parameter = factor(c(slice.index(draws, 3)), labels = dimnames(draws)[[3]]), Value = c(draws)
  )
}

#' @exportS3Method bayesplot::log_posterior
log_posterior.mixwellfit <- function(object, ...) {
  nuts_params.mixwellfit(object, "lp__")[c("Chain", "Iteration", "Value")]
}

#' @exportS3Method bayesplot::rhat
rhat.mixwellfit <- function(object, pars = NULL, ...) diagnostic(object, pars, "rhat")

#' @rawNamespace S3method(posterior::rhat, mixwellfit, posterior_rhat)
posterior_rhat <- function(x, ...) rhat.mixwellfit(x, ...)

#' @exportS3Method bayesplot::neff_ratio
neff_ratio.mixwellfit <- function(object, pars = NULL, ...) {
  diagnostic(object, pars, "ess_bulk") / ndraws.mixwellfit(object)
}

diagnostic <- function(fit, variable, name) {
  columns <- columns_called(fit, variable)
  stats::setNames(ask_fit(fit, "summary", columns = columns)$table[[name]], names(columns))
}

#' @importFrom graphics pairs
#' @export
pairs.mixwellfit <- function(x, variable = NULL, regex = FALSE, ...) {
  bayesplot::mcmc_pairs(as.array(x, variable %||% headline(x)$name, regex), ...)
}
