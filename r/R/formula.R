#' Several formulas for one model
#'
#' These join formulas as brms's functions of the same names do. While brms is attached they call
#' brms's own, whose results [mixwell()] also takes, so that neither package hides the other.
#'
#' @param formula A formula, or for `bf()` the result of another call.
#' @param ... Formulas for parameters, such as `sigma ~ x`, or fixed values, such as
#'   `quantile = 0.9`. For `mvbf()`, a formula for each response.
#' @param family The family of this response.
#' @param nl Whether the formula is arithmetic on parameters that have formulas of their own.
#' @param center Whether a prior on the intercept is for the predictors at their means.
#' @param rescor Whether the residuals of several responses are correlated.
#' @return An object for the `formula` of [mixwell()]. Join several with `+`.
#' @examples
#' bf(mpg ~ wt, sigma ~ wt)
#' bf(mpg ~ wt) + bf(hp ~ wt) + set_rescor(FALSE)
#' @export
bf <- function(formula, ..., family = NULL, nl = NULL, center = NULL) {
  if (brms_is_attached()) return(from_brms("bf"))
  model <- as_model(formula)
  if (length(model$forms) > 1) fail("`bf()` is for one response; join several with `+`")
  form <- add_parts(model$forms[[1]], list(...))
  attr(form$formula, "nl") <- nl %||% attr(form$formula, "nl")
  attr(form$formula, "center") <- center %||% attr(form$formula, "center")
  form$family <- family %||% form$family
  new_model(list(form))
}

#' @rdname bf
#' @export
lf <- function(..., center = NULL) {
  if (brms_is_attached()) return(from_brms("lf"))
  lapply(list(...), structure, center = center)
}

#' @rdname bf
#' @export
nlf <- function(formula, ...) {
  if (brms_is_attached()) return(from_brms("nlf"))
  list(structure(formula, nl = TRUE), ...)
}

#' @rdname bf
#' @export
mvbf <- function(..., rescor = NULL) {
  if (brms_is_attached()) return(from_brms("mvbf"))
  new_model(do.call(c, lapply(list(...), function(x) as_model(x)$forms)), rescor)
}

#' @rdname bf
#' @export
set_rescor <- function(rescor = TRUE) {
  if (brms_is_attached()) return(from_brms("set_rescor"))
  structure(list(), rescor = rescor)
}

brms_is_attached <- function() "package:brms" %in% search()

# Repeats the caller's call, to brms's function.
from_brms <- function(name) {
  call <- sys.call(sys.parent())
  call[[1]] <- getExportedValue("brms", name)
  eval(call, parent.frame(2))
}

# A model has a form for each response, with the fields of a brmsformula.
new_model <- function(forms, rescor = NULL) {
  structure(list(forms = unname(forms), rescor = rescor), class = "mixwellformula")
}

as_model <- function(x, env = globalenv()) {
  if (is.character(x) && length(x) == 1) x <- stats::as.formula(x, env)
  if (inherits(x, "mixwellformula")) return(x)
  if (inherits(x, "mvbrmsformula")) return(new_model(lapply(x$forms, unclass), x$rescor))
  if (inherits(x, "brmsformula")) return(new_model(list(unclass(x))))
  if (!inherits(x, "formula") || length(x) != 3) {
    fail("`formula` must have a response and terms, as `y ~ x` has, or come from `bf()`")
  }
  new_model(list(list(formula = x)))
}

add_parts <- function(form, parts) {
  for (i in seq_along(parts)) {
    part <- parts[[i]]
    name <- names(parts)[i] %||% ""
    if (inherits(part, "formula") && length(part) == 3) {
      form$pforms[[as_text(part[[2]])]] <- part
    } else if (is.list(part)) {
      form <- add_parts(form, part)
    } else if (nzchar(name)) {
      form$pfix <- c(form$pfix, parts[i])
    } else {
      fail("a further formula names its parameter, as `sigma ~ x` does")
    }
  }
  form
}

#' @export
`+.mixwellformula` <- function(e1, e2) {
  last <- length(e1$forms)
  if (is.function(e2) || inherits(e2, c("family", "mixwellfamily"))) {
    lacking <- vapply(e1$forms, function(form) is.null(form$family), NA)
    for (i in if (any(lacking)) which(lacking) else last) e1$forms[[i]]$family <- e2
  } else if (!is.null(attr(e2, "rescor"))) {
    e1$rescor <- attr(e2, "rescor")
  } else if (is.list(e2) && !is.object(e2)) {
    e1$forms[[last]] <- add_parts(e1$forms[[last]], e2)
  } else {
    e1$forms <- c(e1$forms, as_model(e2)$forms)
  }
  e1
}

#' @export
format.mixwellformula <- function(x, ...) model_text(x)

#' @export
print.mixwellformula <- function(x, ...) {
  writeLines(format(x))
  invisible(x)
}

formulas_of <- function(model) {
  do.call(c, lapply(model$forms, function(form) c(list(form$formula), unname(form$pforms))))
}

variables_of <- function(model) {
  autocor <- function(form) attr(form$formula, "autocor") %||% form$pfix$autocor
  unique(unlist(lapply(c(formulas_of(model), lapply(model$forms, autocor)), all.vars)))
}

# The names that stand for parameters, whatever R has by those names.
parameters_of <- function(model) {
  unlist(lapply(model$forms, function(form) {
    c(lapply(form$pforms, function(formula) all.vars(formula[[2]])), names(form$pfix))
  }), use.names = FALSE)
}

map_formulas <- function(model, change) {
  model$forms <- lapply(model$forms, function(form) {
    form$formula <- change(form$formula)
    form$pforms <- lapply(form$pforms, change)
    form
  })
  model
}

# The model as the library reads it.
model_text <- function(model) {
  bare <- function(formula) as_text(as.call(as.list(formula)))
  uncentred <- function(formula) if (isFALSE(attr(formula, "center"))) "center = FALSE"
  enclose <- function(name, ...) paste0(name, "(", paste(c(...), collapse = ", "), ")")
  further <- function(formula) {
    if (isTRUE(attr(formula, "nl"))) return(enclose("nlf", bare(formula)))
    if (is.null(uncentred(formula))) return(bare(formula))
    enclose("lf", bare(formula), uncentred(formula))
  }
  texts <- vapply(model$forms, function(form) {
    autocor <- attr(form$formula, "autocor")
    if (inherits(autocor, "cor_brms")) fail("write `autocor` among the formula's terms")
    rest <- c(
      vapply(form$pforms, further, ""),
      sprintf("%s = %s", names(form$pfix), vapply(form$pfix, as_text, "")),
      if (isTRUE(attr(form$formula, "nl"))) "nl = TRUE",
      uncentred(form$formula),
      if (!is.null(autocor)) paste("autocor =", bare(autocor)),
      sprintf("family = %s", family_text(form$family))
    )
    is_alone <- length(rest) == 0 && length(model$forms) == 1 && is.null(model$rescor)
    if (is_alone) bare(form$formula) else enclose("bf", bare(form$formula), rest)
  }, "")
  paste(c(texts, sprintf("set_rescor(%s)", model$rescor)), collapse = " + ")
}
