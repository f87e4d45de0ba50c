# Requests to the Rust library, and its errors and warnings as R conditions.

#' @useDynLib mixwell, .registration = TRUE
NULL

# An interrupt sooner than this many seconds is passed on, or a loop of quick fits could not be
# stopped.
worth_keeping <- 0.1

ask <- function(verb, request, show = NULL) {
  began <- Sys.time()
  bytes <- serialize(plain(c(list(verb = verb), request)), NULL, xdr = FALSE, version = 2)
  answer <- .Call(C_ask, bytes, show)
  reply <- unserialize(answer[[1]])
  if (answer[[2]] && (!is.null(reply$error) || Sys.time() < began + worth_keeping)) {
    if (is.null(reply$error)) ask("release", reply$value["run"])
    signalCondition(structure(list(), class = c("interrupt", "condition")))
    invokeRestart("abort")
  }
  if (!is.null(reply$error)) fail(respell(reply$error))
  for (i in seq_along(reply$warnings)) warn(names(reply$warnings)[i], respell(reply$warnings[[i]]))
  reply$value
}

# Vectors and lists with no attribute but names, and text in UTF-8.
plain <- function(x) {
  if (is.list(x)) {
    items <- lapply(x, plain)
    if (!is.null(names(items))) names(items) <- enc2utf8(names(items))
    return(items)
  }
  if (is.factor(x)) x <- as.character(x)
  if (!is.null(attributes(x))) attributes(x) <- NULL
  if (is.character(x)) enc2utf8(x) else x
}

fail <- function(...) {
  stop(errorCondition(paste0(...), class = "mixwell_error"))
}

warn <- function(kind, ...) {
  classes <- c(paste0("mixwell_", kind, "_warning"), "mixwell_warning")
  warning(warningCondition(paste0(...), class = classes))
}

spellings <- c(
  "`mixwell resume [^`]*--draws (\\d+)`" = "`resume(fit, draws = \\1)`",
  "--target-accept ([0-9.]*[0-9])" = "`control = list(adapt_delta = \\1)`",
  "--target-accept" = "`adapt_delta`",
  "--family (\\w+) or (\\w+)" = "`family = \"\\1\"` or `\"\\2\"`",
  "has it, with --data (\\w+)=FILE" = "has it, with `newdata2 = list(\\1 = ...)`",
  "--data (\\w+)=FILE" = "`data2 = list(\\1 = ...)`",
  "--init \"(.*)\"" = "`init = \"\\1\"`",
  "`?--prior-only`?" = "`sample_prior = \"only\"`",
  "--show-model" = "`model_code()`",
  "--response" = "`resp`",
  "--force" = "`force = TRUE`",
  "--(chains|draws|family|init|prior|sampler|thin|warmup)\\b" = "`\\1`",
  "`mixwell fit`" = "`mixwell()`",
  "`(mixwell )?sample`" = "`mixwell_model()`",
  "`mixwell resume [^`]*`" = "`resume(fit)`",
  "Run longer: (\\d+) draws a chain" = "Run longer: `resume(fit, draws = \\1)`",
  "Resume it to finish" = "`resume(fit)` finishes it",
  "`compare`" = "`compare()`"
)

# The library's messages name the command's options.
respell <- function(text) {
  for (pattern in names(spellings)) text <- gsub(pattern, spellings[[pattern]], text, perl = TRUE)
  text
}

`%||%` <- function(x, otherwise) if (is.null(x)) otherwise else x

quoted <- function(names) paste0("`", names, "`", collapse = ", ")

as_text <- function(expression) {
  lines <- deparse(expression, width.cutoff = 500L, backtick = TRUE, control = "niceNames")
  paste(trimws(lines), collapse = " ")
}

whole <- function(x, least = 1, name = deparse(substitute(x))) {
  is_whole <- is.numeric(x) && length(x) == 1 && is.finite(x) && x == round(x)
  if (!is.null(x) && !(is_whole && x >= least)) {
    fail("`", name, "` must be one whole number, of at least ", least)
  }
  x
}

file_name <- function(path) {
  if (!is.character(path) || length(path) != 1 || is.na(path)) {
    fail("a file's name must be one string")
  }
  path.expand(path)
}

# From R's generator, so that `set.seed()` makes a script repeatable.
fresh_seed <- function() sample.int(.Machine$integer.max, 1)

no_more <- function(...) {
  if (...length() > 0) {
    fail("unknown arguments: ", quoted(...names() %||% "..."))
  }
}
