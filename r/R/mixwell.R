#' Fit a Bayesian regression
#'
#' Takes the formulas, families and priors of brms, and samples at once: nothing is compiled.
#'
#' Unless `iter` or `draws` is given, warm-up ends when it has settled, and sampling goes on until
#' the draws pass their checks. An interrupt keeps the draws so far, and [resume()] goes on from
#' them. Rows with a missing value are dropped, with a warning that counts them.
#'
#' Factors keep their levels and contrasts. A function that mixwell does not know is evaluated by R,
#' on new data too.
#'
#' Errors have the class `mixwell_error`. Warnings have the class `mixwell_warning`, and
#' `mixwell_data_warning` or `mixwell_sampling_warning`.
#'
#' @param formula A formula, or the result of [bf()].
#' @param data A data frame.
#' @param family A [family][families], or its name. By default it is chosen from the response:
#'   bernoulli for two classes or 0 and 1, categorical or cumulative for more, and else gaussian.
#' @param prior The result of [prior()], or strings such as `"b ~ normal(0, 1)"`.
#' @param data2 A named list of further tables or matrices, such as the `A` of `gr(g, cov = A)`.
#' @param knots A named list of the knots of each column's smooths.
#' @param sample_prior `"only"` ignores the likelihood.
#' @param file A name for an RDS file. If it exists, the fit in it is returned. If not, the new fit
#'   is saved there.
#' @param ... Settings of the sampler:
#' \describe{
#'   \item{`chains`}{The number of chains, 4 by default.}
#'   \item{`iter`, `warmup`}{Each chain's iterations, and how many of them are warm-up. As in brms,
#'     that is half unless it is stated.}
#'   \item{`draws`}{The draws to keep from each chain, in place of `iter`.}
#'   \item{`thin`}{Keeps one iteration in this many.}
#'   \item{`seed`}{It gives the draws that the command gives. By default it comes from R's
#'     generator, so `set.seed()` works too.}
#'   \item{`cores`}{The most threads, by default one for each core. It does not change the draws.}
#'   \item{`control`}{A list, whose `adapt_delta` is the target rate of acceptance.}
#'   \item{`init`}{Starting values, as a named list or as text: `"sigma = 1"`.}
#'   \item{`sampler`}{Operators in place of the default sampler.}
#'   \item{`out`, `force`}{A run file to save to as sampling goes on, and whether to replace one.}
#'   \item{`progress`}{Whether to show a bar, as is usual in an interactive session. `refresh = 0`
#'     and `silent = 2` hide it too.}
#' }
#'   brms's `backend`, `threads`, `save_pars`, `normalize` and `stan_model_args` are ignored.
#' @return A `mixwellfit`. It holds its draws and its data, so [saveRDS()] keeps it whole. See
#'   [summary.mixwellfit()], [posterior_epred()], [effects.mixwellfit()] and [as_draws()].
#' @examples
#' fit <- mixwell(weight ~ Time + (Time | Chick), ChickWeight, seed = 1)
#' fit
#'
#' mixwell(bf(dist ~ speed, sigma ~ speed), cars, family = student(),
#'         prior = prior(normal(0, 10), class = b), seed = 1)
#' @export
mixwell <- function(formula, data, family = NULL, prior = NULL, data2 = NULL, knots = NULL,
                    sample_prior = "no", file = NULL, ...) {
  if (!is.null(file)) {
    file <- sub("(\\.rds)?$", ".rds", file_name(file))
    if (file.exists(file)) return(readRDS(file))
  }
  problem <- pose(formula, data, family, prior, data2, knots, sample_prior, parent.frame())
  fit <- run_sampler("sample", problem$request, problem$kept, ...)
  is_stated <- !is.null(family) || !is.null(fit$formula$forms[[1]]$family)
  if (!is_stated && family_of(fit$about, 1) != "gaussian") message(fit$description)
  fit$call <- match.call()
  fit$arguments <- c(
    list(family = family, prior = prior, data2 = data2, knots = knots, sample_prior = sample_prior),
    list(...)
  )
  if (!is.null(file) && !fit$about$partial) saveRDS(fit, file)
  fit
}

#' Models in mixwell's own language
#'
#' `mixwell_model()` samples a model that is given as text. `model_code()` gives the text that a
#' formula or a fit stands for, to read or to edit.
#'
#' @param model The model's text, as one string or as lines.
#' @param formula A formula, or a fit.
#' @param ... For `mixwell_model()`, the settings of the sampler. For `model_code()`, the `data`,
#'   `family`, `prior` and so on. See [mixwell()].
#' @inheritParams mixwell
#' @return A `mixwellfit`, or the text.
#' @examples
#' mixwell_model("mu ~ normal(0, 50); dist ~ normal(mu, 25)", cars, seed = 1)
#' model_code(dist ~ speed, cars)
#' @export
mixwell_model <- function(model, data = NULL, data2 = NULL, sample_prior = "no", ...) {
  if (!is.character(model)) fail("`model` must be text; a formula is for `mixwell()`")
  if (!is.null(data)) data <- as_rows(data, "data")
  request <- list(
    model = paste(model, collapse = "\n"), data = if (!is.null(data)) encode_table(data),
    data2 = encode_further(data2), prior_only = is_prior_only(sample_prior)
  )
  fit <- run_sampler("sample", request, list(source = data, columns = names(data)), ...)
  fit$call <- match.call()
  fit$arguments <- list(data2 = data2, sample_prior = sample_prior, ...)
  fit
}

#' @rdname mixwell_model
#' @export
model_code <- function(formula, ...) {
  text <- if (is_fit(formula)) formula$about$model else
    expand(formula, ..., env = parent.frame())$model
  structure(text, class = "mixwellcode")
}

#' @export
print.mixwellcode <- function(x, ...) {
  writeLines(x)
  invisible(x)
}

expand <- function(formula, data, family = NULL, prior = NULL, data2 = NULL, knots = NULL,
                   sample_prior = "no", env) {
  ask("expand", pose(formula, data, family, prior, data2, knots, sample_prior, env)$request)
}

is_prior_only <- function(sample_prior) {
  sample_prior <- as.character(sample_prior)
  if (length(sample_prior) != 1 || !sample_prior %in% c("no", "only", "yes", "FALSE", "TRUE")) {
    fail("`sample_prior` must be \"no\" or \"only\"")
  }
  if (sample_prior %in% c("yes", "TRUE")) {
    warn("sampling", "no draws of the prior are kept; fit again with `sample_prior = \"only\"`")
  }
  sample_prior == "only"
}

# The `request` for a regression, and what is `kept` with its fit.
pose <- function(formula, data, family, prior, data2, knots, sample_prior, env) {
  if (missing(data)) fail("`data` must be given")
  model <- as_model(formula, env)
  data <- as_rows(data, "data")
  resolved <- resolve_model(model, data, names(data2), knots)
  first <- model$forms[[1]]
  response <- data[[as_text(first$formula[[2]])]]
  if (length(model$forms) == 1 && is.ordered(response) && nlevels(response) > 2) {
    if (is.null(first$family)) family <- family %||% "cumulative"
  }
  columns <- names(resolved$data)
  used <- variables_of(resolved$model)
  if (!"." %in% used) {
    # With every column, the library can suggest one for a name that is misspelt.
    known <- c(columns, parameters_of(model), names(data2), "pi", "Intercept")
    if (all(used %in% known)) columns <- intersect(columns, used)
  }
  request <- list(
    formula = model_text(resolved$model), data = encode_table(resolved$data[columns]),
    data2 = encode_further(data2), family = family_text(family),
    prior_only = is_prior_only(sample_prior)
  )
  request$priors <- prior_statements(prior, model, suppressWarnings(ask("expand", request))$labels)
  made <- unlist(lapply(resolved$recipes, `[[`, "makes"))
  kept <- list(
    formula = model, source = resolved$data[setdiff(names(resolved$data), made)],
    recipes = resolved$recipes, columns = columns
  )
  list(request = request, kept = kept)
}

#' Change a fit and sample it again
#'
#' @param object A fit.
#' @param formula. A change to the formula, such as `. ~ . + x`, or a new one from [bf()].
#' @param newdata Data in place of the fit's.
#' @param ... Arguments of [mixwell()] in place of the fit's.
#' @return A new fit.
#' @examples
#' fit <- mixwell(mpg ~ wt, mtcars, seed = 1)
#' fixef(update(fit, . ~ . + hp))
#' @export
update.mixwellfit <- function(object, formula., newdata = NULL, ...) {
  if (is.null(object$call)) fail("this run was not made in R, so its call is unknown")
  changes <- list(...)
  outdated <- c(
    names(changes), "out", if ("draws" %in% names(changes)) "iter",
    if ("iter" %in% names(changes)) c("draws", "warmup")
  )
  arguments <- c(changes, object$arguments[!names(object$arguments) %in% outdated])
  data <- newdata %||% changes[["data"]] %||% object$source
  arguments[c("data", "recompile")] <- NULL
  model <- object$formula
  if (is.null(model)) {
    fit <- do.call(mixwell_model, c(list(object$about$model, data), arguments))
  } else {
    if (!missing(formula.)) model <- update_model(model, formula.)
    if (!is.null(changes$family)) model$forms <- lapply(model$forms, `[[<-`, "family", NULL)
    if (!"prior" %in% names(changes)) arguments$prior <- priors_that_apply(model, data, arguments)
    fit <- do.call(mixwell, c(list(model, data), arguments))
    object$call$formula <- stats::formula(fit)
  }
  given <- as.list(match.call())[-1]
  object$call$data <- given$newdata %||% object$call$data
  object$call <- object$call[!names(object$call) %in% outdated]
  for (name in names(changes)) object$call[name] <- given[name]
  fit$call <- object$call
  fit
}

# As in brms, a prior goes when its parameter does.
priors_that_apply <- function(model, data, arguments) {
  prior <- arguments$prior
  if (!is.data.frame(prior)) return(prior)
  takes <- function(rows) {
    found <- try(silent = TRUE, suppressWarnings(expand(
      model, data, arguments$family, prior[rows, ], arguments$data2, arguments$knots,
      env = globalenv()
    )))
    !inherits(found, "try-error")
  }
  if (takes(TRUE)) return(prior)
  kept <- vapply(seq_len(nrow(prior)), takes, NA)
  if (takes(kept)) message("priors that no longer apply: ", quoted(prior$prior[!kept]))
  prior[kept, ]
}

update_model <- function(model, change) {
  if (!inherits(change, "formula")) return(as_model(change))
  old <- model$forms[[1]]$formula
  if (length(model$forms) > 1 || isTRUE(attr(old, "nl"))) {
    fail("for a non-linear or multivariate model, give the whole new formula with `bf()`")
  }
  new <- stats::update.formula(old, change)
  # update.formula() puts `y | trials(n)` in brackets.
  if (function_name(new[[2]]) == "(") new[[2]] <- new[[2]][[2]]
  model$forms[[1]]$formula <- structure(new, center = attr(old, "center"))
  model
}
