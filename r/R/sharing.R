# Living beside packages that use the same names.

# The attached function of this `name` that is not ours, to which `x` belongs.
masked <- function(name, x) {
  ours <- get(name, topenv())
  found <- lapply(search(), function(place) {
    get0(name, as.environment(place), "function", inherits = FALSE)
  })
  Find(function(other) !is.null(other) && !identical(other, ours), found) %||% not_a_fit(x)
}

# loo's deprecated `compare()` is no generic, so a method cannot reach it. Ours is put back in
# front, and passes on whatever is not a fit.
shim <- "mixwell:compare"

unmask_compare <- function(...) {
  remove_shim()
  if ("package:mixwell" %in% search()) {
    base::attach(list(compare = compare), name = shim, warn.conflicts = FALSE)
  }
}

remove_shim <- function() if (shim %in% search()) detach(shim, character.only = TRUE)

.onLoad <- function(libname, pkgname) {
  known <- getOption("marginaleffects_model_classes")
  options(marginaleffects_model_classes = union(known, "mixwellfit"))
  setHook(packageEvent("loo", "attach"), unmask_compare)
}

.onDetach <- function(libpath) remove_shim()
