#' Summaries of a fit
#'
#' These have the shapes that they have in brms.
#'
#' @param object,x A fit, or for `print()` its summary.
#' @param prob The probability of the intervals.
#' @param probs The quantiles to give.
#' @param robust Whether to give the median and the MAD in place of the mean and the SD.
#' @param summary Whether to summarise the draws, or give them all.
#' @param digits The decimal places to print. Small figures get more.
#' @param sigma,... Ignored.
#' @return `summary()` gives a list of the tables `fixed`, `random` and `spec_pars`, and the
#'   `verdict`. `fixef()` gives a matrix. `ranef()` and `coef()` give an array of levels by
#'   statistics by coefficients for each grouping, and `VarCorr()` its `sd`, `cor` and `cov`.
#' @examples
#' fit <- mixwell(weight ~ Time + (Time | Chick), ChickWeight, seed = 1)
#' summary(fit, prob = 0.9)
#' fixef(fit)
#' coef(fit)$Chick[1:3, , "Time"]
#' VarCorr(fit)$Chick$sd
#' @export
summary.mixwellfit <- function(object, prob = 0.95, robust = FALSE, ...) {
  if (!is.numeric(prob) || length(prob) != 1 || !isTRUE(prob > 0 && prob < 1)) {
    fail("`prob` must be between 0 and 1")
  }
  rows <- headline(object)
  found <- ask_fit(object, "summary", columns = rows$column)
  table <- data.frame(
    summarise(draws_for(object, rows), 0.5 + c(-0.5, 0.5) * prob, robust),
    found$table[c("rhat", "ess_bulk", "ess_tail")]
  )
  interval <- sprintf("%s-%s%% CI", c("l", "u"), format(100 * prob))
  names(table) <- c("Estimate", "Est.Error", interval, "Rhat", "Bulk_ESS", "Tail_ESS")
  is_fixed <- rows$role %in% population_roles
  is_random <- rows$role %in% c("group_spread", "group_correlation")
  label <- ifelse(nzchar(rows$other), sprintf("cor(%s,%s)", rows$coef, rows$other),
                  sprintf("sd(%s)", rows$coef))
  part <- function(wanted, labels) `rownames<-`(table[wanted, ], make.unique(labels[wanted]))
  groups <- stats::setNames(nm = unique(rows$group[is_random]))
  effects <- with_role(object, "group_effects")
  levels <- split(effects$level, factor(effects$group, union(groups, effects$group)))
  structure(list(
    formula = object$formula %||% object$about$formula, family = object$about$family,
    description = object$description, nobs = nobs(object), chains = object$about$chains,
    draws = object$about$draws, seed = object$about$seed,
    ngrps = lapply(levels, function(own) length(unique(own))),
    fixed = part(is_fixed, rows$coef),
    random = lapply(groups, function(group) part(is_random & rows$group == group, label)),
    spec_pars = part(!is_fixed & !is_random, rows$name),
    converged = found$converged,
    verdict = respell(paste(c(found$verdict, found$priors), collapse = "\n"))
  ), class = "mixwellsummary")
}

population_roles <- c("cutpoints", "intercept", "coefficients")

headline <- function(fit) {
  rows <- layout_of(fit)
  if (is.null(fit$about$headline)) rows else rows[rows$column %in% fit$about$headline, ]
}

with_role <- function(fit, roles) {
  rows <- layout_of(fit)
  rows[rows$role %in% roles, ]
}

draws_for <- function(fit, rows, names = rows$name) {
  pool_chains(draws_of(fit, stats::setNames(rows$column, names)))
}

# Draws run down the first dimension. The statistics become the second, as in brms.
summarise <- function(draws, probs, robust) {
  one <- function(x) {
    if (anyNA(x)) return(rep(NA_real_, 2 + length(probs)))
    centre <- if (robust) c(stats::median(x), stats::mad(x)) else c(mean(x), stats::sd(x))
    c(centre, stats::quantile(x, probs, names = FALSE))
  }
  statistics <- c("Estimate", "Est.Error", sprintf("Q%s", 100 * probs))
  shape <- dim(draws)[-1]
  flat <- matrix(draws, nrow(draws))
  cells <- vapply(seq_len(ncol(flat)), function(j) one(flat[, j]), numeric(length(statistics)))
  labels <- unname(dimnames(draws)[-1] %||% vector("list", length(shape)))
  table <- array(cells, c(length(statistics), shape), c(list(statistics), labels))
  aperm(table, c(2, 1, seq_along(shape)[-1] + 1))
}

summarise_if <- function(summary, draws, probs, robust) {
  if (summary) summarise(draws, probs, robust) else draws
}

#' @rdname summary.mixwellfit
#' @export
print.mixwellsummary <- function(x, digits = 2, ...) {
  families <- gsub("\n", "\n         ", gsub("(^|\n)family: ", "\\1", x$description %||% x$family))
  heading <- c(
    if (!is.null(x$formula)) paste("Formula:", format(x$formula)),
    if (!is.null(x$family)) paste(" Family:", families),
    if (x$nobs > 0) paste("   Data:", x$nobs, "rows"),
    sprintf("  Draws: %.0f %s of %.0f, from seed %.0f", x$chains,
            ngettext(x$chains, "chain", "chains"), x$draws, x$seed %||% NA)
  )
  writeLines(heading)
  show <- function(title, table) {
    if (nrow(table) == 0) return()
    # Enough places to show two figures of the error.
    places <- pmin(pmax(digits, 1 - floor(log10(table$Est.Error)), na.rm = TRUE), 10)
    table[1:4] <- lapply(table[1:4], function(cells) sprintf("%.*f", as.integer(places), cells))
    table$Rhat <- sprintf("%.2f", table$Rhat)
    table[6:7] <- round(table[6:7])
    cat("\n", title, ":\n", sep = "")
    print(table)
  }
  for (group in names(x$random)) {
    show(sprintf("Spread of %s (%d levels)", group, x$ngrps[[group]]), x$random[[group]])
  }
  show("Regression coefficients", x$fixed)
  show(if (is.null(x$family)) "Variables" else "Further parameters", x$spec_pars)
  writeLines(c("", x$verdict))
  invisible(x)
}

#' @rdname summary.mixwellfit
#' @export
print.mixwellfit <- function(x, digits = 2, ...) {
  if (x$about$draws == 0) {
    writeLines("A fit that was stopped before its first draws. `resume(fit)` finishes it.")
  } else {
    print(summary(x, ...), digits = digits)
  }
  invisible(x)
}

#' @importFrom nlme fixef
#' @export
nlme::fixef

#' @importFrom nlme ranef
#' @export
nlme::ranef

#' @importFrom nlme VarCorr
#' @export
nlme::VarCorr

#' @rdname summary.mixwellfit
#' @export
fixef.mixwellfit <- function(object, summary = TRUE, robust = FALSE, probs = c(0.025, 0.975), ...) {
  rows <- with_role(object, population_roles)
  if (nrow(rows) == 0) fail("the fit has no population coefficients")
  summarise_if(summary, draws_for(object, rows, rows$coef), probs, robust)
}

#' @importFrom stats vcov
#' @export
vcov.mixwellfit <- function(object, ...) stats::cov(fixef(object, summary = FALSE))

#' @exportS3Method stats::confint
confint.mixwellfit <- function(object, parm = TRUE, level = 0.95, ...) {
  fixef(object, probs = 0.5 + c(-0.5, 0.5) * level)[parm, 3:4, drop = FALSE]
}

#' @exportS3Method stats::sigma
sigma.mixwellfit <- function(object, ...) mean(as.matrix(object, "sigma"))

by_group <- function(fit, roles, each) {
  rows <- with_role(fit, roles)
  if (nrow(rows) == 0) fail("the fit has no group effects; `fixef()` gives its coefficients")
  lapply(split(rows, rows$group), each)
}

#' @rdname summary.mixwellfit
#' @export
ranef.mixwellfit <- function(object, summary = TRUE, robust = FALSE, probs = c(0.025, 0.975), ...) {
  by_group(object, "group_effects", function(rows) {
    labels <- list(NULL, unique(rows$level), unique(rows$coef))
    rows <- rows[order(match(rows$coef, labels[[3]]), match(rows$level, labels[[2]])), ]
    draws <- draws_for(object, rows)
    draws <- array(draws, c(nrow(draws), lengths(labels[-1])), labels)
    classes <- rows$other[match(labels[[3]], rows$coef)]
    # Every class has effects. As for the coefficients, give their differences from the first's.
    if (all(nzchar(classes))) {
      is_first <- classes == classes[1]
      terms <- substring(labels[[3]], nchar(classes) + 1)
      firsts <- draws[, , paste0(classes[1], terms[!is_first]), drop = FALSE]
      draws <- draws[, , !is_first, drop = FALSE] - firsts
    }
    summarise_if(summary, draws, probs, robust)
  })
}

#' @rdname summary.mixwellfit
#' @export
coef.mixwellfit <- function(object, summary = TRUE, robust = FALSE, probs = c(0.025, 0.975), ...) {
  if (nrow(with_role(object, "group_effects")) == 0) return(fixef(object, summary, robust, probs))
  rows <- with_role(object, population_roles)
  fixed <- draws_for(object, rows, rows$coef)
  lapply(ranef(object, summary = FALSE), function(effects) {
    own <- dimnames(effects)[[3]]
    cuts <- rows$coef[rows$role == "cutpoints"]
    all <- union(rows$coef, setdiff(own, sub("\\[.*", "", cuts)))
    sums <- array(0, c(dim(effects)[1:2], length(all)), list(NULL, colnames(effects), all))
    for (name in all) {
      # The predictor is taken from each cutpoint.
      varying <- if (name %in% cuts) sub("\\[.*", "", name) else name
      effect <- if (varying %in% own) effects[, , varying] else 0
      sums[, , name] <- (if (name %in% rows$coef) fixed[, name] else 0) +
        if (name %in% cuts) -effect else effect
    }
    summarise_if(summary, sums, probs, robust)
  })
}

#' @rdname summary.mixwellfit
#' @export
VarCorr.mixwellfit <- function(x, sigma = 1, summary = TRUE, robust = FALSE,
                               probs = c(0.025, 0.975), ...) {
  groups <- by_group(x, c("group_spread", "group_correlation"), function(rows) {
    spreads <- rows[rows$role == "group_spread", ]
    pairs <- rows[rows$role == "group_correlation", ]
    sd <- draws_for(x, spreads, spreads$coef)
    if (nrow(pairs) == 0) return(list(sd = sd))
    side <- ncol(sd)
    cor <- array(rep(diag(side), each = nrow(sd)), c(nrow(sd), side, side),
                 list(NULL, spreads$coef, spreads$coef))
    draws <- draws_for(x, pairs)
    for (i in seq_len(nrow(pairs))) {
      cor[, pairs$coef[i], pairs$other[i]] <- cor[, pairs$other[i], pairs$coef[i]] <- draws[, i]
    }
    list(sd = sd, cor = cor, cov = cor * c(sd) * c(sd[, rep(seq_len(side), each = side)]))
  })
  residual <- with_role(x, "family")
  residual <- residual[residual$name == "sigma", ]
  if (nrow(residual) > 0) groups$residual__ <- list(sd = draws_for(x, residual, ""))
  lapply(groups, lapply, summarise_if, summary = summary, probs = probs, robust = robust)
}
