# A fit is a list that holds the `bytes` of its run file. The library keeps the open run under a
# number, which is good only in the process that got it.

# A fit that was read back has a copy of this, which is not identical to it.
this_process <- new.env(parent = emptyenv())

is_fit <- function(x) inherits(x, "mixwellfit")

not_a_fit <- function(x) fail("expected a fit from `mixwell()`, not ", class(x)[1])

release <- function(cache) ask("release", list(run = cache$run))

hold <- function(cache, run) {
  cache$run <- run
  cache$owner <- this_process
  reg.finalizer(cache, release)
}

new_fit <- function(parts) {
  parts$cache <- new.env(parent = emptyenv())
  hold(parts$cache, parts$run)
  parts$about <- ask("describe", parts["run"])
  parts$run <- NULL
  kept <- parts$about$kept
  parts$data <- if (is.null(kept)) parts$source else parts$source[kept, , drop = FALSE]
  structure(parts, class = "mixwellfit")
}

run_of <- function(fit) {
  if (!is_fit(fit)) not_a_fit(fit)
  if (!identical(fit$cache$owner, this_process)) {
    hold(fit$cache, ask("open", list(bytes = fit$bytes))$run)
  }
  fit$cache$run
}

ask_fit <- function(fit, verb, ...) ask(verb, list(run = run_of(fit), ...))

#' Files of a fit
#'
#' A run file opens in the `mixwell` command and in Python, and theirs open here. It holds the
#' columns that R computed, but not the functions that computed them; [saveRDS()] keeps those too.
#'
#' @param fit A fit.
#' @param path The file's name. For `export_draws()`, its ending chooses the format, such as `.csv`,
#'   `.parquet` or `.zarr`.
#' @param force Whether to replace a file that exists.
#' @param log_likelihood,predictions Whether to add these for each row.
#' @return `read_run()` gives a fit. The others give `path`, invisibly.
#' @examples
#' path <- write_run(mixwell(mpg ~ wt, mtcars, seed = 1), tempfile(fileext = ".run"))
#' fixef(read_run(path))
#' @export
read_run <- function(path) {
  path <- file_name(path)
  if (!utils::file_test("-f", path)) fail("there is no file called ", path)
  bytes <- readBin(path, "raw", file.size(path))
  opened <- ask("open", list(bytes = bytes, data = TRUE))
  data <- if (!is.null(opened$data)) decode_table(opened$data)
  fit <- new_fit(list(run = opened$run, bytes = bytes, source = data, columns = names(data)))
  # The text is only parsed, since a file must not run R code.
  formula <- tryCatch(str2lang(fit$about$formula), error = function(error) NULL)
  if (function_name(formula) == "~") {
    fit$formula <- as_model(structure(formula, class = "formula", .Environment = globalenv()))
  }
  fit
}

write_fit <- function(fit, what, path, force, ...) {
  ask_fit(fit, "write", what = what, path = file_name(path), force = isTRUE(force), ...)
  invisible(path)
}

#' @rdname read_run
#' @export
write_run <- function(fit, path, force = FALSE) write_fit(fit, "run", path, force)

#' A page about a fit
#'
#' Writes one HTML page, with the estimates, effects, checks and model. Anything but a fit is passed
#' to the `report()` that this one masks, if there is one.
#'
#' @param x A fit.
#' @param path The file's name. By default it is a temporary file, which an interactive session
#'   opens in the browser.
#' @param title The page's heading.
#' @param prob The probability of the intervals.
#' @param force Whether to replace a file that exists.
#' @param ... The other arguments on this page.
#' @return The file's name, invisibly.
#' @examples
#' report(mixwell(mpg ~ wt, mtcars, seed = 1), tempfile(fileext = ".html"))
#' @export
report <- function(x, ...) {
  if (is_fit(x)) report.mixwellfit(x, ...) else pass_on(masked("report", x))
}

#' @rdname report
#' @exportS3Method report::report
report.mixwellfit <- function(x, path = NULL, title = NULL, prob = 0.95, force = FALSE, ...) {
  no_more(...)
  page <- path %||% tempfile(fileext = ".html")
  write_fit(x, "report", page, force, title = title, prob = prob)
  if (is.null(path) && interactive()) utils::browseURL(page)
  invisible(page)
}

#' @rdname read_run
#' @export
export_draws <- function(fit, path, log_likelihood = FALSE, predictions = FALSE, force = FALSE) {
  write_fit(fit, "export", path, force, log_likelihood = log_likelihood, predictions = predictions)
}

#' @importFrom stats nobs
#' @export
nobs.mixwellfit <- function(object, ...) NROW(object$data)

#' @export
formula.mixwellfit <- function(x, ...) x$formula$forms[[1]]$formula

#' @export
model.frame.mixwellfit <- function(formula, ...) {
  needs <- unlist(lapply(formula$recipes, `[[`, "needs"))
  droplevels(formula$data[names(formula$data) %in% c(formula$columns, needs)])
}

#' @importFrom stats family
#' @export
family.mixwellfit <- function(object, ...) {
  text <- object$about$family
  if (is.null(text)) return(NULL)
  link <- object$about$link
  new_family(sub("[(,].*", "", text), list(link = if (!is.null(link)) sub(",.*", "", link)))
}
