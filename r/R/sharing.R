# Living beside packages that use the same names.

# The attached function of this `name` that is not ours, to which `x` belongs.
masked <- function(name, x) {
  ours <- get(name, topenv())
  found <- lapply(search(), function(place) {
    get0(name, as.environment(place), "function", inherits = FALSE)
  })
  Find(function(other) !is.null(other) && !identical(other, ours), found) %||% not_a_fit(x)
}

.onLoad <- function(libname, pkgname) {
  known <- getOption("marginaleffects_model_classes")
  options(marginaleffects_model_classes = union(known, "mixwellfit"))
}
