#' The draws of a fit
#'
#' Variables have brms's names, such as `b_Intercept`, `sd_g__x` and `r_g[a,x]`. The `as_draws`
#' functions need the posterior package, whose own functions work on a fit too, as bayesplot's
#' `mcmc_` functions do.
#'
#' @param x A fit.
#' @param variable The names of the variables to keep, with or without their indices.
#' @param regex Whether `variable` holds regular expressions.
#' @param native Whether to give every variable of the run, under the name that [model_code()] and
#'   the command give it.
#' @param row.names,optional Ignored.
#' @param ... Passed on to `as.array()`.
#' @return An array of iterations by chains by variables, or the same draws in another shape.
#' @examples
#' fit <- mixwell(mpg ~ wt, mtcars, seed = 1)
#' head(as.data.frame(fit))
#' @name draws
#' @export
as.array.mixwellfit <- function(x, variable = NULL, regex = FALSE, native = FALSE, ...) {
  draws_of(x, columns_called(x, variable, regex, native))
}

columns_called <- function(x, variable, regex = FALSE, native = FALSE) {
  about <- x$about
  columns <- if (native) seq_along(about$names) else layout_of(x)$column
  names(columns) <- if (native) about$names else layout_of(x)$name
  statistics <- stats::setNames(length(about$names) + seq_along(about$statistics), about$statistics)
  if (is.null(variable)) return(c(columns, statistics[names(statistics) == "lp__"]))
  columns <- c(columns, statistics)
  picked <- lapply(variable, function(name) {
    found <- if (regex) grep(name, names(columns)) else
      which(names(columns) == name | sub("\\[.*", "", names(columns)) == name)
    if (length(found) == 0) {
      fail("the fit has no variable `", name, "`; it has ", quoted(utils::head(names(columns), 12)))
    }
    found
  })
  columns[unique(unlist(picked))]
}

draws_of <- function(fit, columns) {
  array(
    ask_fit(fit, "draws", columns = columns), c(fit$about$draws, fit$about$chains, length(columns)),
    list(iteration = NULL, chain = NULL, variable = names(columns))
  )
}

pool_chains <- function(draws) {
  labels <- list(draw = NULL, variable = dimnames(draws)[[3]])
  matrix(draws, prod(dim(draws)[1:2]), dimnames = labels)
}

#' @rdname draws
#' @export
as.matrix.mixwellfit <- function(x, ...) pool_chains(as.array(x, ...))

#' @rdname draws
#' @export
as.data.frame.mixwellfit <- function(x, row.names = NULL, optional = FALSE, ...) {
  as.data.frame(as.matrix(x, ...))
}

#' @rdname draws
#' @export
as_draws <- function(x, ...) posterior::as_draws(x, ...)

#' @rdname draws
#' @export
as_draws_array <- function(x, ...) posterior::as_draws_array(x, ...)

#' @rdname draws
#' @export
as_draws_df <- function(x, ...) posterior::as_draws_df(x, ...)

#' @rdname draws
#' @export
as_draws_matrix <- function(x, ...) posterior::as_draws_matrix(x, ...)

#' @exportS3Method posterior::as_draws
as_draws.mixwellfit <- function(x, ...) posterior::as_draws_array(as.array(x, ...))

#' @exportS3Method posterior::as_draws_array
as_draws_array.mixwellfit <- as_draws.mixwellfit

#' @exportS3Method posterior::as_draws_df
as_draws_df.mixwellfit <- function(x, ...) posterior::as_draws_df(as_draws(x, ...))

#' @exportS3Method posterior::as_draws_matrix
as_draws_matrix.mixwellfit <- function(x, ...) posterior::as_draws_matrix(as_draws(x, ...))

#' @exportS3Method posterior::as_draws_rvars
as_draws_rvars.mixwellfit <- function(x, ...) posterior::as_draws_rvars(as_draws(x, ...))

#' @exportS3Method posterior::variables
variables.mixwellfit <- function(x, ...) c(layout_of(x)$name, intersect("lp__", x$about$statistics))

#' @exportS3Method posterior::ndraws
ndraws.mixwellfit <- function(x) x$about$chains * x$about$draws

#' @exportS3Method posterior::nchains
nchains.mixwellfit <- function(x) x$about$chains

#' @exportS3Method posterior::niterations
niterations.mixwellfit <- function(x) x$about$draws

#' Plot the draws
#'
#' Draws each variable's histogram beside the trace of its chains, with base graphics.
#'
#' @param x A fit.
#' @param variable,regex The variables, as for [as.array.mixwellfit()]. The default is those of the
#'   summary.
#' @param nvariables,N The most variables on a page.
#' @param ask Whether to wait before each new page.
#' @param ... Passed on to [graphics::matplot()].
#' @return `x`, invisibly.
#' @examples
#' plot(mixwell(mpg ~ wt, mtcars, seed = 1))
#' @export
plot.mixwellfit <- function(x, variable = NULL, regex = FALSE, nvariables = N,
                            ask = interactive(), N = 5, ...) {
  draws <- as.array(x, variable %||% headline(x)$name, regex)
  names <- dimnames(draws)[[3]]
  old <- graphics::par(
    mfrow = c(min(length(names), whole(nvariables)), 2), mar = c(2.5, 2.5, 2, 1),
    ask = ask && length(names) > nvariables
  )
  on.exit(graphics::par(old))
  for (name in names) {
    chains <- matrix(draws[, , name], nrow(draws))
    graphics::hist(chains, breaks = 40, main = name, border = NA, col = "steelblue", yaxt = "n")
    graphics::matplot(chains, type = "l", lty = 1, main = name, ...)
  }
  invisible(x)
}
