#' Average effects, contrasts and slopes
#'
#' Sets columns to each of their levels, or along a grid, in every row, and averages the expected
#' response over the rows.
#'
#' @param object A fit.
#' @param columns The names of the columns to set. With none, the result is the average prediction.
#' @param contrast `"pairwise"`, `"baseline"` or `"sequential"` differences between levels.
#' @param ratio Whether to give ratios in place of differences.
#' @param slope Whether to give the average derivative along each column that is a number.
#' @param by Columns whose levels are each averaged over their own rows.
#' @param at A named list of values to give columns.
#' @param points The number of points in a grid.
#' @param newdata The rows to average over. The default is the rows that were fitted.
#' @param weights The name of the column that weighs the rows.
#' @param groups Whether group effects are zero (`"none"`), each row's own (`"fitted"`) or `"new"`.
#'   By default they are zero, unless a grouping is itself set.
#' @param survival Times at which to give the chance of surviving, in place of the mean.
#' @param per_draw Whether to give a line for each effect and draw.
#' @param dpar A parameter to give in place of the mean, such as `"sigma"`.
#' @param ... Nothing.
#' @inheritParams posterior_epred
#' @inheritParams summary.mixwellfit
#' @return A data frame with a line for each effect.
#' @examples
#' fit <- mixwell(breaks ~ wool * tension, warpbreaks, family = negbinomial(), seed = 1)
#' effects(fit, "tension", contrast = "baseline", ratio = TRUE)
#' @importFrom stats effects
#' @export
effects.mixwellfit <- function(object, columns = NULL, contrast = NULL, ratio = FALSE,
                               slope = FALSE, by = NULL, at = NULL, points = NULL, newdata = NULL,
                               weights = NULL, resp = NULL, dpar = NULL,
                               scale = c("response", "linear"), groups = NULL, survival = NULL,
                               prob = 0.95, ndraws = NULL, per_draw = FALSE, ...) {
  no_more(...)
  hidden <- unlist(lapply(object$recipes, function(recipe) recipe$hides %||% recipe$needs))
  hidden <- intersect(c(columns, names(at)), hidden)
  if (is.null(newdata) && (length(hidden) > 0 || !all(c(by, weights) %in% object$columns))) {
    newdata <- object$data
    stated <- addition(object, "weights")
    if (is.null(weights) && !is.null(stated)) {
      weights <- ".weights"
      newdata$.weights <- evaluate_in_r(stated, newdata, environment(stats::formula(object)))
    }
  }
  # The library never sees a column that R computes terms from, so each value gets its own copy of
  # the rows.
  if (length(hidden) > 0) {
    values <- lapply(stats::setNames(nm = hidden), function(name) {
      values_to_set(object$data[[name]], name, at[[name]], points)
    })
    varied <- hidden[lengths(values) > 1]
    # The library compares the levels of `by` only if there is nothing else to compare.
    is_compared <- (!is.null(contrast) || ratio) && any(varied %in% columns)
    has_others <- !is.null(by) || !setequal(columns, varied)
    if ((slope && any(hidden %in% columns)) || (is_compared && has_others)) {
      fail(
        "R computes terms from ", quoted(hidden), ", by a function or by contrasts, so it has no ",
        "slope here, and is compared only alone; use marginaleffects or emmeans"
      )
    }
    newdata <- as_rows(newdata, "newdata")
    newdata <- merge(newdata[setdiff(names(newdata), hidden)], expand.grid(values), by = NULL)
    by <- c(hidden[hidden %in% c(columns, varied)], by)
    columns <- setdiff(columns, hidden)
    at <- at[setdiff(names(at), hidden)]
  }
  if (!is.null(newdata)) object$columns <- c(object$columns, by, weights)
  list2DF(ask_fit(
    object, "effects", columns = columns, contrast = contrast, ratio = ratio, slope = slope,
    by = by, at = lapply(at, as.character), points = whole(points), weights = weights,
    newdata = encode_newdata(object, newdata), groups = groups, parameter = dpar,
    response = if (!is.null(resp)) responses_of(object, resp), link = match.arg(scale) == "linear",
    survival = survival, prob = prob, draws = whole(ndraws), per_draw = per_draw
  ))
}

# Those that are `given`, or else a column's levels or a grid.
values_to_set <- function(column, name, given, points) {
  known <- sort(unique(column))
  if (!is.numeric(column)) {
    if (!all(paste(given) %in% paste(known))) fail("`", name, "` has the levels ", quoted(known))
    return(if (is.null(given)) known else known[match(paste(given), paste(known))])
  }
  if (!is.null(given) && !is.numeric(given)) fail("`at` must give `", name, "` numbers")
  if (is.null(points) && length(known) <= 12) return(given %||% known)
  given %||% seq(min(known), max(known), length.out = whole(points, least = 2) %||% 11)
}

#' Score and compare fits
#'
#' `compare()` ranks fits by leave-one-out cross-validation, and samples again without each row
#' that importance sampling cannot score. `evaluate_fit()` gives one fit's accuracy, error and
#' coverage. `estimate()` summarises an expression of its variables.
#'
#' @param ... Fits of the same rows, with or without names. Anything else is passed to the
#'   `compare()` that this one masks, if there is one.
#' @param refit Whether to sample again where that is needed.
#' @param kfold A number of folds, for K-fold cross-validation.
#' @param leave_out The name of a column, whose levels are left out in turn.
#' @param fit A fit.
#' @param newdata Rows to score. The default is the fitted rows, in sample and left out.
#' @param resp Which response, if there are several.
#' @param expression Text in the names of [model_code()], such as `"b[wt] < 0"`.
#' @return A data frame.
#' @examples
#' line <- mixwell(mpg ~ wt, mtcars, seed = 1)
#' curve <- mixwell(mpg ~ log(wt), mtcars, seed = 1)
#' compare(line, curve)
#' evaluate_fit(curve)
#' estimate(line, "b[wt] < -5")
#' @export
compare <- function(..., refit = TRUE, kfold = NULL, leave_out = NULL) {
  if (...length() == 0) fail("there is no fit to compare")
  if (!is_fit(..1)) return(pass_on(masked("compare", ..1)))
  fits <- named_fits(list(...), substitute(list(...)))
  found <- ask("compare", list(
    runs = lapply(fits, run_of), refit = refit, kfold = whole(kfold, least = 2),
    leave_out = leave_out
  ))
  table <- list2DF(found$table)
  structure(table, conclusion = found$conclusion, class = c("mixwellcomparison", "data.frame"))
}

named_fits <- function(fits, call) {
  words <- as.list(call)[-1]
  spelt <- vapply(seq_along(words), function(i) {
    if (is.language(words[[i]])) as_text(words[[i]]) else paste0("fit", i)
  }, "")
  given <- names(fits) %||% character(length(fits))
  stats::setNames(fits, make.unique(ifelse(nzchar(given), given, spelt)))
}

#' @export
print.mixwellcomparison <- function(x, digits = 3, ...) {
  print(as.data.frame(x), digits = digits, row.names = FALSE, ...)
  if (!is.null(attr(x, "conclusion"))) writeLines(c("", attr(x, "conclusion")))
  invisible(x)
}

#' @rdname compare
#' @export
evaluate_fit <- function(fit, newdata = NULL, resp = NULL) {
  response <- if (!is.null(resp)) responses_of(fit, resp)
  list2DF(ask_fit(fit, "evaluate", newdata = encode_newdata(fit, newdata), response = response))
}

#' @rdname compare
#' @export
estimate <- function(fit, expression) list2DF(ask_fit(fit, "estimate", expression = expression))
