#' Families
#'
#' These have the names and the parameters that they have in brms. [mixwell()] also takes the
#' families of the stats package and of brms, or a name such as `"negbinomial"`. While brms is
#' attached, these functions call brms's own.
#'
#' @param link The link of the location, with or without quotes. Each family has a default.
#' @param ... Further settings, such as `link_sigma = "identity"` or `threshold = "equidistant"`.
#'   For `mixture()`, the families of the components.
#' @param family The name of a family.
#' @param nmix How many times to repeat each component.
#' @param order `"none"` leaves the components' intercepts unordered.
#' @return An object for the `family` of [mixwell()].
#' @examples
#' student()
#' cumulative("probit")
#' mixture(gaussian, nmix = 2)
#' @name families
NULL

new_family <- function(family, settings) {
  settings <- Filter(Negate(is.null), settings)
  structure(c(list(family = family), settings), class = "mixwellfamily")
}

family_called <- function(name) {
  force(name)
  function(link = NULL, ...) {
    if (brms_is_attached()) return(from_brms(name))
    word <- substitute(link)
    if (is.name(word) && !is.character(get0(as.character(word), parent.frame()))) {
      link <- as.character(word)
    }
    new_family(name, list(link = link, ...))
  }
}

#' @rdname families
#' @export
brmsfamily <- function(family, link = NULL, ...) {
  if (brms_is_attached()) return(from_brms("brmsfamily"))
  new_family(family, list(link = link, ...))
}

#' @rdname families
#' @export
mixture <- function(..., nmix = NULL, order = NULL) {
  if (brms_is_attached()) return(from_brms("mixture"))
  new_family("mixture", list(mix = list(...), nmix = nmix, order = order))
}

# The family as the library reads it.
family_text <- function(family) {
  if (is.null(family)) return(NULL)
  if (is.function(family)) family <- family()
  if (is.character(family)) {
    if (length(family) == 1) return(family)
    family <- new_family(family[1], list(link = family[2]))
  }
  if (!is.list(family)) fail("`family` must be a family or its name, not ", class(family)[1])
  if (!is.object(family)) {
    return(sprintf("list(%s)", paste(vapply(family, family_text, ""), collapse = ", ")))
  }
  if (inherits(family, "customfamily")) fail("write a custom family for `mixwell_model()`")
  settings <- unclass(family)[grepl("^(link(_.*)?|threshold|refcat|nmix|order)$", names(family))]
  if (!is.null(family$mix)) settings <- settings[!startsWith(names(settings), "link")]
  settings <- Filter(Negate(is.null), settings)
  arguments <- c(
    vapply(family$mix, family_text, ""),
    sprintf("%s = %s", names(settings), vapply(settings, as_text, ""))
  )
  sprintf("%s(%s)", family$family, paste(arguments, collapse = ", "))
}

#' @export
print.mixwellfamily <- function(x, ...) {
  writeLines(family_text(x))
  invisible(x)
}

#' @rdname families
#' @export
student <- family_called("student")

#' @rdname families
#' @export
skew_normal <- family_called("skew_normal")

#' @rdname families
#' @export
exgaussian <- family_called("exgaussian")

#' @rdname families
#' @export
asym_laplace <- family_called("asym_laplace")

#' @rdname families
#' @export
lognormal <- family_called("lognormal")

#' @rdname families
#' @export
shifted_lognormal <- family_called("shifted_lognormal")

#' @rdname families
#' @export
wiener <- family_called("wiener")

#' @rdname families
#' @export
dirichlet_multinomial <- family_called("dirichlet_multinomial")

#' @rdname families
#' @export
exponential <- family_called("exponential")

#' @rdname families
#' @export
frechet <- family_called("frechet")

#' @rdname families
#' @export
weibull <- family_called("weibull")

#' @rdname families
#' @export
cox <- family_called("cox")

#' @rdname families
#' @export
hurdle_gamma <- family_called("hurdle_gamma")

#' @rdname families
#' @export
hurdle_lognormal <- family_called("hurdle_lognormal")

#' @rdname families
#' @export
negbinomial <- family_called("negbinomial")

#' @rdname families
#' @export
geometric <- family_called("geometric")

#' @rdname families
#' @export
zero_inflated_poisson <- family_called("zero_inflated_poisson")

#' @rdname families
#' @export
zero_inflated_negbinomial <- family_called("zero_inflated_negbinomial")

#' @rdname families
#' @export
hurdle_poisson <- family_called("hurdle_poisson")

#' @rdname families
#' @export
hurdle_negbinomial <- family_called("hurdle_negbinomial")

#' @rdname families
#' @export
bernoulli <- family_called("bernoulli")

#' @rdname families
#' @export
beta_binomial <- family_called("beta_binomial")

#' @rdname families
#' @export
zero_inflated_binomial <- family_called("zero_inflated_binomial")

#' @rdname families
#' @export
zero_inflated_beta_binomial <- family_called("zero_inflated_beta_binomial")

#' @rdname families
#' @export
Beta <- family_called("Beta")

#' @rdname families
#' @export
zero_inflated_beta <- family_called("zero_inflated_beta")

#' @rdname families
#' @export
zero_one_inflated_beta <- family_called("zero_one_inflated_beta")

#' @rdname families
#' @export
von_mises <- family_called("von_mises")

#' @rdname families
#' @export
categorical <- family_called("categorical")

#' @rdname families
#' @export
multinomial <- family_called("multinomial")

#' @rdname families
#' @export
dirichlet <- family_called("dirichlet")

#' @rdname families
#' @export
cumulative <- family_called("cumulative")

#' @rdname families
#' @export
sratio <- family_called("sratio")

#' @rdname families
#' @export
cratio <- family_called("cratio")

#' @rdname families
#' @export
acat <- family_called("acat")
