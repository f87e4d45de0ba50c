# Methods for the generics that a brms script calls on its fits.

#' @exportS3Method brms::hypothesis
hypothesis.mixwellfit <- function(x, hypothesis, class = "b", group = "",
                                  scope = c("standard", "ranef", "coef"), ...) {
  scope <- match.arg(scope)
  if (scope != "standard") {
    draws <- (if (scope == "coef") stats::coef else ranef)(x, summary = FALSE)
    if (!is.list(draws) || is.null(draws[[group]])) fail("`group` must name one of the groupings")
    return(hypothesis_by_level(draws[[group]], hypothesis, ...))
  }
  draws <- as.data.frame(x)
  prefix <- paste0(class, if (nzchar(group)) paste0("_", group, "_"), "_")
  if (length(class) == 1 && nzchar(class) && length(x$about$roles) > 0) {
    draws <- draws[startsWith(names(draws), prefix)]
    names(draws) <- substring(names(draws), nchar(prefix) + 1)
  }
  brms::hypothesis(draws, hypothesis, ...)
}

hypothesis_by_level <- function(draws, hypothesis, ...) {
  each <- apply(draws, 2, function(own) brms::hypothesis(as.data.frame(own), hypothesis, ...))
  part <- function(name, join) do.call(join, unname(lapply(each, `[[`, name)))
  levels <- factor(rep(names(each), each = length(hypothesis)), names(each))
  found <- each[[1]]
  found$hypothesis <- cbind(Group = levels, part("hypothesis", rbind))
  for (name in c("samples", "prior_samples")) {
    found[[name]] <- stats::setNames(part(name, cbind), paste0("H", seq_along(levels)))
  }
  found
}

#' @exportS3Method brms::stancode
stancode.mixwellfit <- function(object, ...) model_code(object)

#' @exportS3Method brms::prior_draws
prior_draws.mixwellfit <- function(x, ...) fail("fit again with `sample_prior = \"only\"`")

#' @exportS3Method brms::bayes_factor
bayes_factor.mixwellfit <- function(x1, x2, ...) {
  fail("for a Bayes factor, give each fit's `write_run()` file to the command `mixwell evidence`")
}

#' @exportS3Method brms::model_weights
model_weights.mixwellfit <- function(x, ...) {
  fits <- named_fits(list(x, ...), substitute(list(x, ...)))
  found <- do.call(compare, fits)
  stats::setNames(found$weight, found$run)[names(fits)]
}

#' @exportS3Method brms::posterior_summary
posterior_summary.mixwellfit <- function(x, probs = c(0.025, 0.975), robust = FALSE, ...) {
  summarise(as.matrix(x, ...), probs, robust)
}

#' @exportS3Method brms::ngrps
ngrps.mixwellfit <- function(object, ...) summary(object)$ngrps

# `loo()` and `waic()` are quick, so nothing is kept.
#' @exportS3Method brms::add_criterion
add_criterion.mixwellfit <- function(x, criterion, ...) {
  if (!all(criterion %in% c("loo", "waic", "bayes_R2"))) {
    fail("the criteria are `loo`, `waic` and `bayes_R2`; `compare()` does K-fold and refits")
  }
  no_more(...)
  x
}

#' @exportS3Method brms::mcmc_plot
mcmc_plot.mixwellfit <- function(object, type = "intervals", variable = NULL, regex = FALSE, ...) {
  name <- paste0("mcmc_", type)
  if (!name %in% bayesplot::available_mcmc()) fail("bayesplot has no `", name, "`")
  draws <- as.array(object, variable %||% headline(object)$name, regex)
  given <- switch(sub("_.*", "", type),
    nuts = list(nuts_params.mixwellfit(object), lp = log_posterior.mixwellfit(object)),
    rhat = list(rhat.mixwellfit(object, dimnames(draws)[[3]])),
    neff = list(neff_ratio.mixwellfit(object, dimnames(draws)[[3]])),
    list(draws)
  )
  do.call(getExportedValue("bayesplot", name), c(given, list(...)))
}

#' @exportS3Method rstantools::bayes_R2
bayes_R2.mixwellfit <- function(object, newdata = NULL, resp = NULL, summary = TRUE, robust = FALSE,
                                probs = c(0.025, 0.975), ...) {
  responses <- if (length(object$about$responses) > 1) responses_of(object, resp) else list(NULL)
  draws <- do.call(cbind, lapply(responses, function(response) {
    y <- row_draws(object, "observed", newdata, resp = response)
    if (!is.null(attr(y, "levels"))) fail("classes have no R2; `evaluate_fit()` scores them")
    expected <- posterior_epred(object, newdata, resp = response, ...)
    seen <- !is.na(y) & !is.na(expected[1, ])
    rstantools::bayes_R2(expected[, seen, drop = FALSE], y[seen])
  }))
  colnames(draws) <- paste0("R2", if (is.character(responses)) response_name(responses))
  summarise_if(summary, draws, probs, robust)
}

#' @exportS3Method rstantools::predictive_interval
predictive_interval.mixwellfit <- function(object, prob = 0.9, ...) {
  rstantools::predictive_interval(posterior_predict(object, ...), prob)
}

#' @exportS3Method rstantools::posterior_interval
posterior_interval.mixwellfit <- function(object, prob = 0.95, ...) {
  rstantools::posterior_interval(as.matrix(object, ...), prob)
}

#' @exportS3Method rstantools::predictive_error
predictive_error.mixwellfit <- function(object, ...) stats::residuals(object, ..., summary = FALSE)

#' @exportS3Method loo::kfold
kfold.mixwellfit <- function(x, ..., K = 10, group = NULL) {
  fits <- named_fits(list(x, ...), substitute(list(x, ...)))
  do.call(compare, c(fits, if (is.null(group)) list(kfold = K) else list(leave_out = group)))
}

# As in brms, other columns are held at their means or first levels. brms draws the result.
#' @exportS3Method brms::conditional_effects
conditional_effects.mixwellfit <- function(x, effects = NULL, conditions = NULL,
                                           int_conditions = NULL, re_formula = NA, prob = 0.95,
                                           robust = TRUE, method = "posterior_epred",
                                           resolution = 100, categorical = NULL, resp = NULL, ...) {
  resp <- resp %||% usual_response(x)
  if (length(responses_of(x, resp)) > 1) {
    each <- lapply(stats::setNames(nm = responses_of(x, resp)), function(resp) {
      if (length(effects %||% usual_effects(x, resp)) == 0) return(NULL)
      unclass(conditional_effects.mixwellfit(
        x, effects, conditions, int_conditions, re_formula, prob, robust, method, resolution,
        resp = resp, ...
      ))
    })
    return(structure(do.call(c, each), class = "brms_conditional_effects"))
  }
  data <- stats::model.frame(x)
  effects <- effects %||% usual_effects(x, resp)
  if (length(effects) == 0) fail("the fit has no predictors")
  conditions <- if (length(conditions) > 0) as.data.frame(conditions) else data.frame(cond__ = 1)
  labels <- conditions[["cond__"]] %||% rownames(conditions)
  conditions$cond__ <- factor(labels, unique(labels))
  factors <- factor_columns(x)
  is_number <- function(name) {
    (is.numeric(data[[name]]) || inherits(data[[name]], c("Date", "POSIXct"))) && !name %in% factors
  }
  trials <- addition(x, "trials")
  is_per_trial <- !is.null(trials) && !any(all.vars(trials) %in% names(conditions))
  trials_in <- function(rows) {
    if (is_per_trial) evaluate_in_r(trials, rows, environment(stats::formula(x))) else 1
  }
  observed <- intersect(names(Filter(is.matrix, data)), columns_on(x, 2))
  others <- setdiff(names(data), c(names(conditions), observed))
  held <- lapply(stats::setNames(nm = others), function(name) {
    if (name %in% all.vars(trials)) return(1)
    has_mean <- is_number(name) && !name %in% x$about$responses
    if (has_mean) mean(data[[name]], na.rm = TRUE) else sort(data[[name]])[1]
  })
  values_of <- function(name, is_first) {
    column <- data[[name]] %||% fail("the fit has no predictor `", name, "`")
    given <- int_conditions[[name]]
    if (!is.null(given)) return(if (is.function(given)) given(column) else given)
    if (!is_number(name)) return(sort(unique(column)))
    column <- stats::na.omit(column)
    if (is_first) return(seq(min(column), max(column), length.out = resolution))
    mean(column) + c(-1, 0, 1) * stats::sd(column)
  }
  one <- function(names) {
    if (length(names) > 2) fail("an effect has one or two predictors")
    names <- names[order(!vapply(names, is_number, NA))]
    values <- Map(values_of, names, seq_along(names) == 1)
    rows <- merge(expand.grid(values), conditions[setdiff(names(conditions), names)], by = NULL)
    rows[setdiff(names(held), names)] <- held[setdiff(names(held), names)]
    is_new <- method %in% c("posterior_predict", "predict")
    draws <- row_draws(
      x, if (is_new) "predicted" else "expected", rows, re_formula, resp = resp,
      link = method == "posterior_linpred", incl_autocor = FALSE, ...
    )
    if (method != "posterior_linpred") draws <- draws / rep(trials_in(rows), each = nrow(draws))
    classes <- if (!is.matrix(draws)) dimnames(draws)[[3]]
    if (!is.null(classes)) {
      if (length(names) > 1) fail("with classes, an effect has one predictor")
      rows <- merge(rows, data.frame(cats__ = factor(classes, classes)), by = NULL)
    }
    found <- summarise(matrix(draws, nrow(draws)), 0.5 + c(-0.5, 0.5) * prob, robust)
    rows[c("estimate__", "se__", "lower__", "upper__")] <- as.data.frame(found)
    shown <- c(names, if (!is.null(classes)) "cats__")
    with_effects <- function(rows) {
      first <- rows[[shown[1]]]
      rows$effect1__ <- if (is_number(shown[1])) as.numeric(first) else factor(first)
      second <- rows[[shown[length(shown)]]]
      if (is.numeric(second)) second <- signif(second, 4)
      if (length(shown) > 1 && !is.null(second)) rows$effect2__ <- factor(second)
      rows
    }
    points <- with_effects(data[names])
    if (length(names) > 1 && is_number(names[2])) points$effect2__ <- data[[names[2]]]
    points$resp__ <- c(row_draws(x, "observed", resp = resp)) / trials_in(x$data)
    points <- do.call(rbind, lapply(seq_len(nrow(conditions)), function(at) {
      is_own <- rep(TRUE, nrow(data))
      for (name in Filter(Negate(is_number), intersect(names(conditions), names(data)))) {
        level <- as.character(conditions[[name]][at])
        if (!is.na(level) && !name %in% names) is_own <- is_own & data[[name]] %in% level
      }
      cbind(points, cond__ = conditions$cond__[at])[is_own, , drop = FALSE]
    }))
    structure(
      with_effects(rows), effects = shown, response = resp %||% x$about$responses, points = points,
      categorical = !is.null(classes), catscale = "Probability"
    )
  }
  found <- lapply(strsplit(effects, ":", fixed = TRUE), one)
  structure(found, names = effects, class = "brms_conditional_effects")
}

# brms's default would give NULL.
#' @exportS3Method brms::conditional_smooths
conditional_smooths.mixwellfit <- function(x, ...) {
  fail("`conditional_effects(fit, method = \"posterior_linpred\")` draws a fit's smooths")
}

# Each predictor of `resp` but offsets and the times of series, and each pair that shares a term.
usual_effects <- function(fit, resp) {
  predictors <- setdiff(columns_on(fit, 3), groupings_of(fit))
  if (is.null(fit$formula)) return(predictors)
  own <- Filter(function(form) any(resp %in% all.vars(form$formula[[2]])), fit$formula$forms)
  model <- if (length(own) > 0) new_model(own) else fit$formula
  terms <- unlist(lapply(formulas_of(model), function(formula) {
    if (isTRUE(attr(formula, "nl"))) return(sprintf("`%s`", all.vars(formula[[3]])))
    attr(stats::terms(formula[-2], data = fit$data[predictors]), "term.labels")
  }))
  is_effect <- function(term) {
    !is_bar(term) && !function_name(term) %in% c("ar", "ma", "arma", "cosy", "unstr", "car")
  }
  each <- lapply(Filter(is_effect, lapply(terms, str2lang)), function(term) {
    intersect(all.vars(if (function_name(term) == "me") term[[2]] else term), predictors)
  })
  unique(c(unlist(each), vapply(each[lengths(each) == 2], paste, "", collapse = ":")))
}

# The numbers that a formula takes as levels.
factor_columns <- function(fit) {
  terms <- do.call(c, lapply(formulas_of(fit$formula), function(formula) leaves(formula[[3]])))
  is_factor <- function(term) {
    if (function_name(term) %in% structural) return(function_name(term) == "mo")
    if (!all.vars(term)[1] %in% names(fit$data)) return(FALSE)
    made <- try(eval(term, fit$data, environment(stats::formula(fit))), silent = TRUE)
    is.factor(made) && nlevels(made) >= nrow(unique(fit$data[all.vars(term)[1]]))
  }
  c(groupings_of(fit), unlist(lapply(Filter(is_factor, terms), function(term) all.vars(term)[1])))
}
