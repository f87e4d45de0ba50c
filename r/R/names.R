# brms's names for a run's columns, which follow from their roles.

brms_name <- function(label) {
  label <- gsub("[] ()[,\"'?`]", "", label)
  words <- c("+" = "P", "-" = "M", "*" = "MU", "/" = "D", "^" = "E", "=" = "EQ", "$" = "USD")
  for (sign in names(words)) label <- gsub(sign, words[[sign]], label, fixed = TRUE)
  label
}

response_name <- function(name) gsub("[^[:alnum:]]", "", name)

# Joins the parts that are not empty.
joined <- function(..., sep = "_") {
  Reduce(function(a, b) paste0(a, ifelse(nzchar(a) & nzchar(b), sep, ""), b), list(...))
}

# For each column that a user wants: its place, `name` and `role`, and any `group`, `level`, `coef`
# and `other`, which is a correlation's second coefficient or a group effect's class.
layout_of <- function(fit) {
  if (is.null(fit$cache$layout)) {
    about <- fit$about
    fit$cache$layout <- if (length(about$roles) == 0) {
      layout_rows(seq_along(about$names), about$names, "parameter")
    } else {
      parts <- about$roles[names(about$roles) %in% names(about$variables)]
      rows <- do.call(rbind, unname(Map(name_variable, names(parts), parts, list(about))))
      first <- c("cutpoints", "intercept", "coefficients", "group_spread", "group_correlation")
      rank <- match(rows$role, first, nomatch = length(first) + 1)
      rows[order(rank + 2 * (rows$role == "group_effects")), ]
    }
  }
  fit$cache$layout
}

layout_rows <- function(column, name, role, group = "", level = "", coef = "", other = "") {
  columns <- list(
    column = column, name = name, role = role, group = group, level = level, coef = coef,
    other = other
  )
  list2DF(lapply(columns, rep_len, length(column)))
}

family_of <- function(about, response) {
  families <- strsplit(gsub("\\([^)]*\\)", "", about$family %||% ""), ", ")[[1]]
  families[min(response, length(families))]
}

has_classes <- function(about, part) {
  families <- c("categorical", "multinomial", "dirichlet", "dirichlet_multinomial")
  part$parameter == "mu" && family_of(about, part$response) %in% families
}

name_variable <- function(variable, part, about) {
  columns <- about$variables[[variable]]$columns
  labels <- about$variables[[variable]]$labels
  # The last dimension runs fastest.
  at <- unname(rev(as.list(expand.grid(rev(unname(labels)), stringsAsFactors = FALSE))))
  label <- function(i, otherwise = "") if (i <= length(at)) at[[i]] else otherwise
  is_several <- any(vapply(about$roles, `[[`, 1L, "response") > 1)
  prefix <- joined(
    if (part$parameter == "mu") "" else part$parameter,
    if (is_several) response_name(about$responses[part$response]) else ""
  )
  # Effects that several formulas share have these prefixes in their labels.
  if (any(startsWith(names(labels) %||% "", "varying_"))) prefix <- ""
  class_of <- function(i) if (i <= length(at)) paste0("mu", at[[i]]) else ""
  coef_of <- function(i, class = "") joined(class, prefix, brms_name(label(i, "Intercept")))
  group <- part$term %||% ""
  rows <- function(name, ...) layout_rows(columns, name, part$role, group, ...)
  is_above <- function() match(at[[1]], labels[[1]]) < match(at[[2]], labels[[2]])
  stem <- sub("_.*", "", variable)
  switch(part$role,
    working = ,
    centred_effects = NULL,
    intercept = {
      coef <- joined(class_of(1), prefix, "Intercept")
      rows(paste0("b_", coef), coef = coef)
    },
    cutpoints = {
      coef <- joined(prefix, sprintf("Intercept[%d]", seq_along(columns)))
      rows(paste0("b_", coef), coef = coef)
    },
    coefficients = {
      coef <- if (stem == "bcs") {
        sprintf("%s[%d]", coef_of(1), match(at[[2]], labels[[2]]))
      } else {
        coef_of(1, class_of(2))
      }
      rows(joined(stem, coef), coef = coef)
    },
    group_spread = {
      coef <- coef_of(1, class_of(2))
      rows(paste0("sd_", group, "__", coef), coef = coef)
    },
    group_correlation = {
      name <- paste0("cor_", group, "__", coef_of(1), "__", coef_of(2))
      rows(name, coef = coef_of(1), other = coef_of(2))[is_above(), ]
    },
    group_effects = {
      # Where the response has classes, they are the second dimension.
      class <- if (has_classes(about, part)) class_of(2) else ""
      if (nzchar(class[1])) at[[2]] <- NULL
      owner <- joined(group, joined(class, prefix), sep = "__")
      term <- brms_name(label(2, "Intercept"))
      name <- sprintf("r_%s[%s,%s]", owner, gsub("\\s", ".", at[[1]]), term)
      rows(name, level = at[[1]], coef = coef_of(2, class), other = class)
    },
    residual_correlation = {
      name <- paste("rescor", response_name(at[[1]]), response_name(at[[2]]), sep = "__")
      rows(name)[is_above(), ]
    },
    time_correlation = {
      rows(paste(joined("cortime", prefix), at[[1]], at[[2]], sep = "__"))[is_above(), ]
    },
    family = rows(if (is_several && length(at) == 0) prefix else about$names[columns]),
    rows(about$names[columns])
  )
}
