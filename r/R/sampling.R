# The sampler's settings, its progress, and the fit that it leaves.

# These concern only how Stan is compiled and run.
stan_arguments <- c(
  "backend", "threads", "save_pars", "save_all_pars", "normalize", "stan_model_args", "opencl",
  "future", "open_progress"
)

settings <- function(..., chains = NULL, iter = NULL, warmup = NULL, draws = NULL, thin = 1,
                     seed = NULL, cores = NULL, control = NULL, init = NULL, sampler = NULL,
                     out = NULL, force = FALSE, progress = NULL, refresh = NULL, silent = 1) {
  # Unevaluated, since `subset` or `weights` would name columns.
  rest <- as.list(substitute(list(...)))[-1]
  given <- names(rest) %||% character(length(rest))
  if ("weights" %in% given) fail("weights go in the formula, as in `y | weights(w) ~ x`")
  do.call(no_more, rest[!given %in% stan_arguments])
  whole(warmup, least = 0)
  whole(thin)
  if (!is.null(whole(iter))) {
    if (!is.null(draws)) fail("give `iter` or `draws`, not both")
    warmup <- warmup %||% (iter %/% 2)
    if (warmup >= iter) fail("`iter` includes `warmup`, so it must be the greater")
    draws <- ceiling((iter - warmup) / thin)
  }
  if (is.null(seed) || identical(seed, NA)) seed <- fresh_seed()
  is_quiet <- isTRUE(refresh == 0) || isTRUE(silent == 2)
  list(
    chains = whole(chains), warmup = warmup, draws = whole(draws), thin = thin,
    seed = whole(seed, least = 0), cores = whole(cores), target_accept = control[["adapt_delta"]],
    init = init_text(init), sampler = sampler, path = if (!is.null(out)) file_name(out),
    force = isTRUE(force), progress = progress %||% (interactive() && !is_quiet)
  )
}

init_text <- function(init) {
  # mixwell finds its own starts, so Stan's ways of choosing them do not apply.
  if (is.null(init) || identical(init, "random") || identical(as.character(init), "0")) return(NULL)
  if (is.character(init)) return(init)
  if (is.null(names(init)) || !all(vapply(init, is.numeric, NA)) || any(lengths(init) != 1)) {
    fail("`init` must name single numbers, as `list(sigma = 1, \"b[x]\" = 0)` does")
  }
  paste(names(init), "=", unlist(init), collapse = ", ")
}

# A bar that appears only once a run has taken `delay` seconds.
progress_bar <- function(delay = 0.5, width = 30) {
  began <- Sys.time()
  shown <- 0
  put <- function(line) {
    cat("\r", formatC(line, width = -shown), if (!nzchar(line)) "\r", sep = "", file = stderr())
    shown <<- nchar(line)
  }
  show <- function(draws, total, warmup) {
    if (Sys.time() < began + delay) return()
    if (draws == 0) return(put(sprintf("Warming up: %.0f iterations", warmup)))
    bar <- formatC(strrep("=", width * min(draws / total, 1)), width = -width)
    put(sprintf("Sampling [%s] %.0f of %.0f draws", bar, draws, total))
  }
  list(show = show, clear = function() if (shown > 0) put(""))
}

run_sampler <- function(verb, request, kept, ...) {
  request <- c(request, settings(...))
  bar <- if (isTRUE(request$progress)) progress_bar()
  if (!is.null(bar)) on.exit(bar$clear())
  made <- ask(verb, request, bar$show)
  kept[names(made)] <- made
  fit <- new_fit(kept)
  dropped <- NROW(fit$source) - NROW(fit$data)
  if (dropped > 0 && verb == "sample") {
    warn("data", "rows with a missing value were dropped: ", dropped, " of ", nrow(fit$source))
  }
  fit
}

#' Go on sampling
#'
#' Finishes a fit that was interrupted, or lengthens one. The draws are those of a run that never
#' stopped.
#'
#' @param fit A fit.
#' @param draws The number that each chain is to have in all.
#' @param cores,progress As for [mixwell()].
#' @return A new fit.
#' @examples
#' fit <- mixwell(mpg ~ wt, mtcars, draws = 500, seed = 1)
#' dim(as.array(resume(fit, draws = 1000)))
#' @export
resume <- function(fit, draws = NULL, cores = NULL, progress = NULL) {
  request <- list(run = run_of(fit))
  run_sampler("resume", request, unclass(fit), draws = draws, cores = cores, progress = progress,
              seed = 0)
}
