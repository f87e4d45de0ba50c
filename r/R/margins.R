# Methods through which emmeans and marginaleffects work on a fit.

# The columns of the data on one side of the formulas: 2 for the left, and 3 for the right.
columns_on <- function(fit, side) {
  columns <- names(stats::model.frame(fit))
  if (is.null(fit$formula)) {
    observed <- intersect(fit$about$responses, columns)
    return(if (side == 2) observed else setdiff(columns, observed))
  }
  used <- unlist(lapply(formulas_of(fit$formula), function(formula) all.vars(formula[[side]])))
  if ("." %in% used) used <- c(used, setdiff(columns, columns_on(fit, 2)))
  intersect(used, columns)
}

# What the first response gives to an addition, such as `n` in `y | trials(n)`.
addition <- function(fit, name) {
  left <- stats::formula(fit)[[2]]
  if (!is_bar(left)) return(NULL)
  Find(function(term) function_name(term) == name, summands(left[[3]]))[[2]]
}

groupings_of <- function(fit) {
  terms <- do.call(c, lapply(formulas_of(fit$formula), group_terms))
  unique(unlist(lapply(names(terms), function(name) all.vars(str2lang(name)))))
}

#' @exportS3Method emmeans::recover_data
recover_data.mixwellfit <- function(object, data = NULL, re_formula = NA, epred = FALSE, ...) {
  data <- data %||% object$data
  predictors <- columns_on(object, 3)
  if (!is.null(re_formula)) {
    kept <- all.vars(if (is.call(re_formula)) re_formula)
    predictors <- setdiff(predictors, setdiff(groupings_of(object), kept))
  }
  formula <- stats::formula(object)
  # The expected number of successes needs the trials.
  if (epred && is_bar(formula[[2]])) {
    predictors <- union(predictors, intersect(all.vars(formula[[2]][[3]]), names(data)))
  }
  if (is_bar(formula[[2]])) formula[[2]] <- formula[[2]][[2]]
  # Given a function of the response as well as a link, emmeans would undo the link twice.
  if (!identical(object$about$link, "identity")) formula[[2]] <- as.name(as_text(formula[[2]]))
  # emmeans takes a number for a factor if the formula does.
  as_factors <- Filter(function(term) function_name(term) %in% c("factor", "as.factor", "ordered"),
                       leaves(formula[[3]]))
  terms <- stats::terms(stats::as.formula(
    call("~", sum_of(c(1, lapply(predictors, as.name), as_factors)))
  ))
  emmeans::recover_data(call("mixwell", formula), terms, NULL, data = data, ...)
}

leaves <- function(node) {
  if (!function_name(node) %in% c("+", "*", ":", "/", "^", "(")) return(list(node))
  do.call(c, lapply(as.list(node)[-1], leaves))
}

#' @exportS3Method emmeans::emm_basis
emm_basis.mixwellfit <- function(object, trms, xlev, grid, re_formula = NA, epred = FALSE,
                                 resp = NULL, dpar = NULL, nlpar = NULL, ...) {
  draws <- row_draws(
    object, "expected", grid, re_formula, resp = resp, dpar = dpar, nlpar = nlpar, link = !epred,
    incl_autocor = FALSE
  )
  misc <- list()
  if (!epred && is.null(c(dpar, nlpar))) {
    link <- stats::family(object)
    is_count <- grepl("poisson|negbinomial", link$family %||% "")
    if (length(object$about$responses) == 1 && !is.null(link)) {
      if (is.null(link$link)) fail("this run does not record its link, so add `epred = TRUE`")
      family <- if (link$family == "bernoulli") "binomial" else link$family
      family <- list(family = if (is_count) "poisson" else family, link = link$link)
      misc <- emmeans::.std.link.labels(family, misc)
    }
  }
  if (!is.matrix(draws)) misc$ylevs <- list(rep.meas = dimnames(draws)[[3]])
  draws <- matrix(draws, nrow(draws))
  list(
    X = diag(ncol(draws)), bhat = colMeans(draws), nbasis = matrix(NA), V = stats::cov(draws),
    dffun = function(k, dfargs) Inf, dfargs = list(), misc = misc, post.beta = draws
  )
}

#' @exportS3Method marginaleffects::get_predict
get_predict.mixwellfit <- function(model, newdata = NULL, type = "response", ...) {
  newdata <- newdata %||% model$data
  type <- match.arg(type %||% "response", c("response", "link", "prediction"))
  arguments <- list(...)
  arguments <- arguments[intersect(names(arguments), names(formals(row_draws)))]
  arguments$incl_autocor <- arguments$incl_autocor %||% FALSE
  what <- if (type == "prediction") "predicted" else "expected"
  draws <- do.call(row_draws, c(list(model, what, newdata, link = type == "link"), arguments))
  groups <- if (is.matrix(draws)) "main_marginaleffect" else dimnames(draws)[[3]]
  draws <- t(matrix(draws, nrow(draws)))
  rows <- newdata[["rowid"]] %||% seq_len(nrow(newdata))
  found <- data.frame(
    rowid = rows, group = rep(groups, each = length(rows)),
    estimate = apply(draws, 1, stats::median)
  )
  structure(found, posterior_draws = draws)
}

# `hypotheses()` takes no draws. It perturbs these means, and uses their covariance.
coefficient_draws <- function(fit) {
  rows <- with_role(fit, population_roles)
  draws_for(fit, if (nrow(rows) > 0) rows else headline(fit))
}

#' @exportS3Method marginaleffects::get_coef
get_coef.mixwellfit <- function(model, ...) model$perturbed %||% colMeans(coefficient_draws(model))

#' @exportS3Method marginaleffects::set_coef
set_coef.mixwellfit <- function(model, coefs, ...) {
  model$perturbed <- coefs
  model
}

#' @exportS3Method marginaleffects::get_vcov
get_vcov.mixwellfit <- function(model, ...) stats::cov(coefficient_draws(model))

#' @exportS3Method insight::get_parameters
get_parameters.mixwellfit <- function(x, ...) {
  means <- get_coef.mixwellfit(x)
  data.frame(Parameter = names(means), Estimate = unname(means))
}

#' @exportS3Method insight::get_data
get_data.mixwellfit <- function(x, ...) stats::model.frame(x)

#' @exportS3Method insight::find_predictors
find_predictors.mixwellfit <- function(x, effects = "fixed", flatten = FALSE, ...) {
  groupings <- groupings_of(x)
  found <- list(
    conditional = if (effects != "random") setdiff(columns_on(x, 3), groupings),
    random = if (effects != "fixed") groupings
  )
  if (flatten) unlist(found, use.names = FALSE) else Filter(length, found)
}

#' @exportS3Method insight::find_response
find_response.mixwellfit <- function(x, ...) columns_on(x, 2)
