#' Predictions, draw by draw
#'
#' `posterior_epred()` gives each row's expected value, `posterior_linpred()` its linear predictor,
#' `posterior_predict()` a new observation and `log_lik()` its log likelihood. `fitted()`,
#' `predict()` and `residuals()` summarise them. The generics of rstantools and brms work too.
#'
#' @param object A fit.
#' @param newdata A data frame. The default is the rows that were fitted.
#' @param newdata2 Matrices that have new levels as well as those of `data2`. Their effects are
#'   drawn given the fitted ones.
#' @param re_formula `NULL` keeps every group effect, `NA` none, and a formula such as `~ (1 | g)`
#'   those of its groupings.
#' @param incl_autocor Whether a row takes errors from the earlier rows of its series.
#' @param re.form The same, under lme4's name.
#' @param allow_new_levels A level that was not fitted always gets a fresh effect. `TRUE` leaves out
#'   the warning, and makes each row a group of its own if `newdata` lacks the groupings.
#' @param sample_new_levels Only `"gaussian"`: fresh effects come from the fitted spread.
#' @param resp Which responses, if there are several. The default is all.
#' @param dpar,nlpar A parameter to give in place of the mean, such as `"sigma"`.
#' @param ndraws Uses at most this many draws, evenly spaced.
#' @param draw_ids Uses these draws.
#' @param seed The seed of new observations and new groups. By default it comes from R's generator.
#' @param transform Whether to apply the inverse link.
#' @param scale `"linear"` gives the linear predictor.
#' @param method What to take from the observed values.
#' @param ... The other arguments on this page.
#' @inheritParams summary.mixwellfit
#' @return A matrix of draws by rows, or a summary with a line for each row. Classes or several
#'   responses add a third dimension. New observations of classes are their places among the levels.
#' @examples
#' fit <- mixwell(weight ~ Time + (Time | Chick), ChickWeight, seed = 1)
#' fitted(fit, data.frame(Time = c(0, 10, 20)), re_formula = NA)
#' dim(posterior_predict(fit, ndraws = 50))
#' @export
posterior_epred <- function(object, ...) {
  if (is_fit(object)) posterior_epred.mixwellfit(object, ...) else
    rstantools::posterior_epred(object, ...)
}

#' @rdname posterior_epred
#' @export
posterior_linpred <- function(object, ...) {
  if (is_fit(object)) posterior_linpred.mixwellfit(object, ...) else
    rstantools::posterior_linpred(object, ...)
}

#' @rdname posterior_epred
#' @export
posterior_predict <- function(object, ...) {
  if (is_fit(object)) posterior_predict.mixwellfit(object, ...) else
    rstantools::posterior_predict(object, ...)
}

#' @rdname posterior_epred
#' @export
log_lik <- function(object, ...) {
  if (is_fit(object)) log_lik.mixwellfit(object, ...) else rstantools::log_lik(object, ...)
}

#' @rdname posterior_epred
#' @exportS3Method rstantools::posterior_epred
posterior_epred.mixwellfit <- function(object, newdata = NULL, re_formula = NULL, re.form = NULL,
                                       allow_new_levels = FALSE, sample_new_levels = "gaussian",
                                       resp = NULL, dpar = NULL, nlpar = NULL, ndraws = NULL,
                                       draw_ids = NULL, seed = NULL, newdata2 = NULL,
                                       incl_autocor = TRUE, ...) {
  no_more(...)
  row_draws(
    object, "expected", newdata, re_formula, re.form = re.form, resp = resp, dpar = dpar,
    allow_new_levels = allow_new_levels, sample_new_levels = sample_new_levels, nlpar = nlpar,
    ndraws = ndraws, draw_ids = draw_ids, seed = seed, newdata2 = newdata2,
    incl_autocor = incl_autocor
  )
}

#' @rdname posterior_epred
#' @exportS3Method rstantools::posterior_linpred
posterior_linpred.mixwellfit <- function(object, transform = FALSE, dpar = NULL, ...) {
  row_draws(object, "expected", ..., dpar = dpar %||% "mu", link = !transform)
}

#' @rdname posterior_epred
#' @exportS3Method rstantools::posterior_predict
posterior_predict.mixwellfit <- function(object, newdata = NULL, ...) {
  row_draws(object, "predicted", newdata, ...)
}

#' @rdname posterior_epred
#' @exportS3Method rstantools::log_lik
log_lik.mixwellfit <- function(object, newdata = NULL, ...) {
  row_draws(object, "log_lik", newdata, ...)
}

#' @rdname posterior_epred
#' @export
fitted.mixwellfit <- function(object, newdata = NULL, ..., scale = c("response", "linear"),
                              summary = TRUE, robust = FALSE, probs = c(0.025, 0.975)) {
  draws <- switch(match.arg(scale),
    response = posterior_epred(object, newdata, ...),
    linear = posterior_linpred(object, newdata = newdata, ...)
  )
  summarise_if(summary, draws, probs, robust)
}

#' @rdname posterior_epred
#' @export
predict.mixwellfit <- function(object, newdata = NULL, ..., summary = TRUE, robust = FALSE,
                               probs = c(0.025, 0.975)) {
  draws <- posterior_predict(object, newdata, ...)
  classes <- attr(draws, "levels")
  if (!summary || is.null(classes)) return(summarise_if(summary, draws, probs, robust))
  shares <- lapply(seq_along(classes), function(class) colMeans(draws == class))
  do.call(cbind, stats::setNames(shares, sprintf("P(Y = %s)", classes)))
}

#' @rdname posterior_epred
#' @export
residuals.mixwellfit <- function(object, newdata = NULL, ..., resp = NULL, newdata2 = NULL,
                                 method = c("posterior_predict", "posterior_epred"),
                                 summary = TRUE, robust = FALSE, probs = c(0.025, 0.975)) {
  observed <- row_draws(object, "observed", newdata, resp = resp, newdata2 = newdata2)
  if (!is.null(attr(observed, "levels"))) fail("classes have no residuals")
  draws <- get(match.arg(method))(object, newdata, resp = resp, newdata2 = newdata2, ...)
  summarise_if(summary, rep(observed, each = nrow(draws)) - draws, probs, robust)
}

row_draws <- function(fit, what, newdata = NULL, re_formula = NULL, ..., re.form = NULL,
                      allow_new_levels = FALSE, sample_new_levels = "gaussian", resp = NULL,
                      dpar = NULL, nlpar = NULL, link = FALSE, ndraws = NULL, draw_ids = NULL,
                      seed = NULL, newdata2 = NULL, incl_autocor = TRUE) {
  no_more(...)
  if (!identical(sample_new_levels, "gaussian")) {
    fail("new levels are drawn from the fitted spread, as by `sample_new_levels = \"gaussian\"`")
  }
  if (!all(draw_ids %in% seq_len(ndraws.mixwellfit(fit)))) {
    fail("`draw_ids` must be from 1 to ", ndraws.mixwellfit(fit))
  }
  request <- c(which_groups(fit, re_formula %||% re.form), list(
    run = run_of(fit), what = what, newdata = encode_newdata(fit, newdata), link = link,
    newdata2 = encode_further(newdata2), alone = !incl_autocor,
    parameter = nlpar %||% dpar, draws = if (is.null(draw_ids)) whole(ndraws),
    seed = whole(seed, least = 0) %||% if (what == "predicted") fresh_seed()
  ))
  groupings <- unlist(strsplit(with_role(fit, "group_spread")$group, ":", fixed = TRUE))
  if (allow_new_levels && !is.null(newdata) && !any(groupings %in% names(newdata))) {
    if (length(groupings) > 0 && all(groupings %in% fit$columns)) {
      request$groups <- request$groups %||% "new"
    }
  }
  if (what != "log_lik") resp <- resp %||% usual_response(fit)
  responses <- responses_of(fit, resp)
  if (is.null(resp) && (what == "log_lik" || length(responses) < 2)) responses <- list(NULL)
  each <- lapply(responses, function(response) {
    found <- withCallingHandlers(
      ask("rows", c(request, list(response = response))),
      mixwell_data_warning = function(w) if (allow_new_levels) invokeRestart("muffleWarning")
    )
    shape_rows(found, what, is_binary(fit, response, found, request), draw_ids)
  })
  if (length(each) == 1) return(each[[1]])
  if (!all(vapply(each, is.matrix, NA))) fail("a response has classes, so choose one with `resp`")
  if (what == "log_lik") return(Reduce(`+`, each))
  array(unlist(each), c(dim(each[[1]]), length(each)), list(NULL, NULL, response_name(responses)))
}

# As in brms, a diffusion's predictions are of its time. Its decision is a response by name.
usual_response <- function(fit) if (identical(fit$about$family, "wiener")) fit$about$responses[2]

responses_of <- function(fit, resp) {
  all <- fit$about$responses
  found <- match(response_name(resp %||% all), response_name(all))
  if (anyNA(found)) fail("`resp` must be among ", quoted(all))
  if (all(resp %in% all)) resp %||% all else all[found]
}

# Two classes that brms would code as 0 and 1.
is_binary <- function(fit, response, found, request) {
  place <- max(1, match(response, fit$about$responses))
  is_bernoulli <- is.null(fit$about$family) ||
    family_of(fit$about, place) %in% c("bernoulli", "wiener")
  length(found$labels) == 2 && is_bernoulli && is.null(request$parameter)
}

shape_rows <- function(found, what, is_binary, draw_ids) {
  layers <- if (what == "expected") length(found$labels) else 1
  draws <- if (what == "observed") 1 else found$draws
  cells <- found$cells
  cells[is.nan(cells)] <- NA
  dim(cells) <- c(draws, length(cells) / draws / layers, layers)
  if (!is.null(draw_ids)) cells <- cells[draw_ids, , , drop = FALSE]
  if (layers > 1 && !is_binary) return(`dimnames<-`(cells, list(NULL, NULL, found$labels)))
  cells <- matrix(cells[, , layers], nrow(cells))
  is_coded <- what %in% c("predicted", "observed") && length(found$labels) > 1 && !is_binary
  if (is_coded) structure(cells + 1, levels = found$labels) else cells
}

# Each grouping of a formula's group terms, with the terms that vary over it.
group_terms <- function(node) {
  if (!is.call(node)) return(list())
  if (!is_bar(node)) return(do.call(c, lapply(unname(as.list(node)[-1]), group_terms)))
  varying <- if (is_bar(node[[2]])) node[[2]][[2]] else node[[2]]
  grouping <- if (function_name(node[[3]]) == "gr") node[[3]][[2]] else node[[3]]
  terms_of <- function(x) stats::terms(stats::as.formula(call("~", x)))
  own <- terms_of(varying)
  own <- c(if (attr(own, "intercept") == 1) "1", attr(own, "term.labels"))
  sapply(attr(terms_of(grouping), "term.labels"), function(name) own, simplify = FALSE)
}

which_groups <- function(fit, re_formula) {
  if (is.null(re_formula)) return(list())
  if (!identical(re_formula, NA) && !inherits(re_formula, "formula")) {
    fail("`re_formula` must be NULL, NA or a formula")
  }
  wanted <- group_terms(re_formula)
  if (length(wanted) == 0) return(list(groups = "none"))
  fitted <- do.call(c, lapply(formulas_of(fit$formula), group_terms))
  for (group in names(wanted)) {
    if (!setequal(unlist(wanted[names(wanted) == group]), unlist(fitted[names(fitted) == group]))) {
      fail("`re_formula` must give all the fit's terms for `", group, "`, or none")
    }
  }
  is_zeroed <- function(part) {
    part$role %in% c("group_effects", "centred_effects") && !part$term %in% names(wanted)
  }
  list(zeroed = names(Filter(is_zeroed, fit$about$roles)))
}
