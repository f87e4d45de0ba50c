# The parts of a formula that only R can compute: its users' functions and variables, and contrasts.
# Each becomes columns, by a recipe that is kept for new data.

# The library's own. These have their meaning in a formula, whatever R has by their names.
structural <- c(
  "~", "(", "+", "-", "*", "/", "^", ":", "|", "||", "%in%", "I", "c", "list", "cbind", "offset",
  "s", "t2", "gp", "mo", "me", "mi", "cs", "mm", "mmc", "gr", "car", "ar", "ma", "arma", "mvbind",
  "cosy", "unstr", "dec", "thres",
  "Surv", "trials", "weights", "cens", "trunc", "se", "rate", "bhaz", "subset", "index", "step"
)

factor_makers <- c("factor", "as.factor", "ordered", "cut", "interaction", "droplevels", "relevel")

# The library computes these as R does, so the run can predict without R.
arithmetic <- c(
  "%%", "%/%", "==", "!=", "<", "<=", ">", ">=", "&", "!", "seq", "poly", "bs", "ns", "log", "log2",
  "log10", "log1p", "exp", "expm1", "sqrt", "lgamma", "round", "signif", "floor", "ceiling", "abs",
  "sign", "ifelse", "pmin", "pmax", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh",
  "tanh", "asinh", "atanh", "plogis", "qlogis", "pnorm", "scale", "mean", "median", "sd", "var",
  "IQR", "min", "max", "range", "sum", "quantile", "paste", "paste0", "as.logical", "as.character",
  factor_makers
)

function_name <- function(node) {
  if (!is.call(node)) return("")
  head <- node[[1]]
  if (is.call(head) && identical(head[[1]], quote(`::`))) head <- head[[3]]
  if (is.name(head)) as.character(head) else ""
}

is_for_r <- function(node, env, state) {
  name <- function_name(node)
  if (name %in% structural || any(all.vars(node) %in% state$reserved)) return(FALSE)
  if (name %in% factor_makers && state$side == 3) {
    made <- tryCatch(suppressWarnings(eval(node, state$data, env)), error = function(error) NULL)
    if (is.factor(made) && needs_coding(made)) return(TRUE)
  }
  if (!is.name(node[[1]])) return(!name %in% arithmetic)
  found <- get0(name, env, mode = "function")
  if (is.null(found)) return(FALSE)
  home <- environment(found) %||% .BaseNamespaceEnv
  if (name %in% c("as.numeric", "as.integer")) {
    # R gives a factor's codes, even where its labels are numbers.
    return(any(vapply(state$data[intersect(all.vars(node), names(state$data))], is.factor, NA)))
  }
  if (name %in% arithmetic) !isNamespace(home) else environmentName(home) != "brms"
}

evaluate_in_r <- function(node, data, env) {
  tryCatch(eval(node, data, env), error = function(error) {
    fail("cannot compute `", as_text(node), "`: ", conditionMessage(error))
  })
}

# Puts columns in place of what R must compute, and values in place of R's variables.
substitute_r <- function(node, env, state) {
  if (is.name(node)) {
    name <- as.character(node)
    if (!nzchar(name) || name %in% c(names(state$data), state$reserved, "pi")) return(node)
    value <- get0(name, env)
    if (is.null(value) || !is.atomic(value)) return(node)
    if (NROW(value) != nrow(state$data)) return(if (is.matrix(value)) node else as.vector(value))
    state$data[[name]] <- value
    return(node)
  }
  if (!is.call(node)) return(node)
  if (function_name(node) == "+" && length(node) == 3) {
    return(sum_of(lapply(summands(node), substitute_r, env, state)))
  }
  if (!is_for_r(node, env, state)) {
    for (i in seq_along(node)[-1]) node[i] <- list(substitute_r(node[[i]], env, state))
    return(node)
  }
  value <- evaluate_in_r(node, state$data, env)
  if (NROW(value) != nrow(state$data)) return(as.vector(value))
  name <- gsub("`", "", as_text(node))
  add_recipe(state, name, node, call = stats::makepredictcall(value, node), env = env)
  state$data[[name]] <- as_column(value)
  as.name(name)
}

# A recipe `makes` columns by a `call` or by `terms`, from those that it `needs`.
add_recipe <- function(state, makes, source, ...) {
  needs <- intersect(all.vars(source), names(state$data))
  factors <- lapply(Filter(is.factor, state$data[needs]), function(x) x[0])
  recipe <- list(makes = makes, needs = needs, factors = factors, ...)
  state$recipes <- c(state$recipes, list(recipe))
}

summands <- function(node) {
  parts <- list()
  while (function_name(node) == "+" && length(node) == 3) {
    parts <- c(node[[3]], parts)
    node <- node[[2]]
  }
  c(node, parts)
}

sum_of <- function(parts) Reduce(function(left, right) call("+", left, right), parts)

# A response that is a matrix becomes `cbind()` of its columns.
spread_response <- function(left, state) {
  if (is_bar(left)) {
    left[[2]] <- spread_response(left[[2]], state)
    return(left)
  }
  cells <- if (is.name(left)) state$data[[as.character(left)]]
  if (!is.matrix(cells) || is.object(cells)) return(left)
  names <- colnames(cells) %||% paste0(left, seq_len(ncol(cells)))
  for (j in seq_along(names)) {
    if (!isTRUE(all.equal(state$data[[names[j]]] %||% cells[, j], cells[, j], tolerance = 0))) {
      fail("`", left, "` and the data have different columns called `", names[j], "`")
    }
    state$data[[names[j]]] <- cells[, j]
    add_recipe(state, names[j], left, call = bquote(.(left)[, .(j)]), env = baseenv())
  }
  as.call(c(quote(cbind), lapply(names, as.name)))
}

is_bar <- function(node) function_name(node) %in% c("|", "||")

# The library codes each level against the first, and has no columns that are matrices.
needs_coding <- function(x) {
  if (is.matrix(x)) return(TRUE)
  if (!is.factor(x) && !is.character(x) && !is.logical(x)) return(FALSE)
  usual <- as.character(getOption("contrasts"))[1 + is.ordered(x)]
  !identical(attr(x, "contrasts") %||% usual, "contr.treatment")
}

# Puts the columns of R's model matrix in place of the terms that need them.
code_terms <- function(right, env, state) {
  used <- state$data[intersect(all.vars(right), names(state$data))]
  if (is_bar(right)) {
    right[[2]] <- code_terms(right[[2]], env, state)
    return(right)
  }
  special <- names(Filter(needs_coding, used))
  if (length(special) == 0) return(right)
  all <- stats::terms(stats::as.formula(call("~", right), env))
  variables <- as.list(attr(all, "variables"))[-1]
  labels <- attr(all, "term.labels")
  involves <- function(test) {
    vapply(seq_along(labels), function(j) any(test[attr(all, "factors")[, j] > 0]), NA)
  }
  is_own <- vapply(variables, function(x) {
    name <- function_name(x)
    name %in% setdiff(structural, "I") || identical(x, quote(Intercept))
  }, NA)
  is_coded <- involves(vapply(variables, function(x) is.name(x) && paste(x) %in% special, NA))
  is_plain <- !involves(is_own)
  # With no intercept, the coding of one factor depends on the others.
  if (any(is_coded) && attr(all, "intercept") == 0) is_coded[] <- TRUE
  terms <- lapply(labels, function(label) {
    term <- str2lang(label)
    if (is_bar(term)) call("(", code_terms(term, env, state)) else term
  })
  if (any(is_coded & is_plain)) {
    terms[is_coded & is_plain] <-
      matrix_columns(labels[is_plain], is_coded[is_plain], attr(all, "intercept"), env, state)
  }
  sum_of(c(attr(all, "intercept") + 0, unlist(terms), variables[attr(all, "offset")]))
}

# For each term that is `wanted`, the names of its columns, which are added to the data.
matrix_columns <- function(labels, wanted, intercept, env, state) {
  formula <- stats::reformulate(labels, intercept = intercept == 1, env = env)
  frame <- stats::model.frame(
    stats::terms(formula, keep.order = TRUE), state$data,
    na.action = stats::na.pass, drop.unused.levels = TRUE
  )
  terms <- attr(frame, "terms")
  design <- stats::model.matrix(terms, frame)
  places <- which(attr(design, "assign") %in% which(wanted))
  names <- gsub("`", "", colnames(design)[places])
  for (i in seq_along(names)) {
    cells <- unname(design[, places[i]])
    while (!identical(state$data[[names[i]]] %||% cells, cells)) names[i] <- paste0(names[i], "_")
    state$data[[names[i]]] <- cells
  }
  sources <- lapply(labels[wanted], function(label) all.vars(str2lang(label)))
  add_recipe(
    state, names, formula, terms = terms, levels = stats::.getXlevels(terms, frame),
    contrasts = attr(design, "contrasts"), places = places, hides = unlist(sources)
  )
  unname(split(lapply(names, as.name), attr(design, "assign")[places]))
}

# `.` must not take in the columns that are computed.
spell_out_dot <- function(formula, columns) {
  is_apart <- function(x) function_name(x) %in% c("(", "offset") && !"." %in% all.vars(x)
  groupings <- lapply(Filter(is_apart, summands(formula[[3]])), function(x) {
    all.vars(if (is_bar(x[[2]])) x[[2]][[3]] else x)
  })
  rest <- setdiff(columns, c(all.vars(formula[[2]]), unlist(groupings)))
  dot <- list(. = call("(", sum_of(lapply(rest, as.name))))
  formula[[3]] <- do.call(substitute, list(formula[[3]], dot))
  formula
}

add_knots <- function(node, knots) {
  if (!is.call(node)) return(node)
  if (function_name(node) == "s") {
    node$knots <- node$knots %||% knots[[as_text(node[[2]])]]
    return(node)
  }
  for (i in seq_along(node)[-1]) node[i] <- list(add_knots(node[[i]], knots))
  node
}

# The `model` as the library can read it, the `data` with any new columns, and their `recipes`.
resolve_model <- function(model, data, further, knots) {
  has_dot <- "." %in% variables_of(model)
  state <- list2env(list(
    data = data, recipes = list(), reserved = c(parameters_of(model), further, "Intercept", ".")
  ))
  resolved <- map_formulas(model, function(formula) {
    env <- environment(formula) %||% globalenv()
    if (!is.null(knots)) formula[[3]] <- add_knots(formula[[3]], knots)
    for (side in 2:3) {
      state$side <- side
      formula[[side]] <- substitute_r(formula[[side]], env, state)
    }
    formula[[2]] <- spread_response(formula[[2]], state)
    if (!isTRUE(attr(formula, "nl")) && !has_dot) {
      formula[[3]] <- code_terms(formula[[3]], env, state)
    }
    formula
  })
  if (has_dot && (ncol(state$data) > ncol(data) || any(vapply(data, needs_coding, NA)))) {
    spelt <- map_formulas(model, function(formula) spell_out_dot(formula, names(data)))
    if (!"." %in% variables_of(spelt)) return(resolve_model(spelt, data, further, knots))
  }
  list(model = resolved, data = state$data, recipes = state$recipes)
}

# Gives columns the levels of the fitted `factors`, on which a function's result may depend.
with_levels <- function(data, factors) {
  for (name in names(factors)) {
    labels <- as.character(data[[name]])
    levels <- levels(factors[[name]])
    unknown <- setdiff(labels, c(levels, NA))
    if (length(unknown) > 0) fail("`", name, "` has the new level ", quoted(unknown[1]))
    data[[name]] <- factor(labels, levels, exclude = NULL, ordered = is.ordered(factors[[name]]))
  }
  data
}

# Adds the columns whose inputs are there. The library names any that it then lacks.
compute_columns <- function(recipes, data) {
  for (recipe in recipes) {
    if (!all(recipe$needs %in% names(data))) next
    inputs <- with_levels(data, recipe$factors)
    if (is.null(recipe$terms)) {
      value <- evaluate_in_r(recipe$call, inputs, recipe$env)
      if (NROW(value) != nrow(data)) fail("`", recipe$makes, "` does not follow the new rows")
      data[[recipe$makes]] <- as_column(value)
      next
    }
    frame <- tryCatch(
      stats::model.frame(recipe$terms, inputs, xlev = recipe$levels, na.action = stats::na.pass),
      error = function(error) fail(conditionMessage(error))
    )
    design <- stats::model.matrix(recipe$terms, frame, contrasts.arg = recipe$contrasts)
    data[recipe$makes] <- lapply(recipe$places, function(j) unname(design[, j]))
  }
  data
}
