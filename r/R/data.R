# Data frames on their way to the library, and back.

as_rows <- function(data, name) {
  if (is.matrix(data)) data <- as.data.frame(data)
  if (!is.list(data)) fail("`", name, "` must be a data frame, not ", class(data)[1])
  if (inherits(data, "mids") || !is.data.frame(data) && any(vapply(data, is.data.frame, NA))) {
    fail("there is no `brm_multiple`: fit each imputed table and pool the draws, or use `mi()`")
  }
  rows <- if (is.data.frame(data)) nrow(data) else unique(vapply(data, NROW, 1))
  if (length(rows) != 1 || is.null(names(data))) {
    fail("the columns of `", name, "` must have names, and be of one length")
  }
  columns <- lapply(data, as_column)
  structure(columns, class = "data.frame", row.names = .set_row_names(as.integer(rows)))
}

as_column <- function(x) {
  # A labelled vector may have missing values of its own, which a function would take for numbers.
  if (inherits(x, "haven_labelled")) x[is.na(x)] <- NA
  # scale() leaves a matrix of one column.
  if (is.matrix(x) && ncol(x) == 1) x[, 1] else x
}

encode_column <- function(x) {
  if (inherits(x, "POSIXlt")) x <- as.POSIXct(x)
  if (!is.atomic(x) || !is.null(dim(x)) || is.complex(x)) {
    return(list(kind = "unusable", cells = integer(NROW(x))))
  }
  cells <- as.vector(unclass(x))
  if (inherits(x, "integer64")) cells <- as.double(x)
  # A class may have missing values of its own.
  if (is.object(x)) cells[is.na(x)] <- NA
  if (is.factor(x)) return(list(kind = "factor", cells = cells, labels = levels(x)))
  if (is.character(cells)) {
    # The baseline is R's, whose order depends on the locale.
    labels <- sort(unique(cells))
    return(list(kind = "text", cells = match(cells, labels), labels = labels))
  }
  kinds <- c(
    logical = is.logical(x), date = inherits(x, "Date"), time = inherits(x, "POSIXct"),
    number = TRUE
  )
  list(kind = names(which(kinds))[1], cells = cells)
}

encode_table <- function(data) lapply(data, encode_column)

encode_further <- function(data2) {
  if (length(data2) > 0 && (!is.list(data2) || !all(nzchar(names(data2) %||% "")))) {
    fail("`data2` must be a list with a name for each item")
  }
  lapply(data2, function(table) {
    if (is.data.frame(table)) return(encode_table(table))
    table <- as.matrix(table)
    columns <- lapply(seq_len(ncol(table)), function(j) table[, j] + 0)
    names(columns) <- colnames(table) %||% paste0("V", seq_along(columns))
    if (!is.null(rownames(table))) columns <- c(list(rownames = rownames(table)), columns)
    encode_table(columns)
  })
}

decode_table <- function(columns) {
  list2DF(lapply(columns, function(x) {
    if (is.null(x$labels)) x$cells else factor(x$cells, x$labels)
  }))
}

encode_newdata <- function(fit, newdata) {
  if (is.null(newdata)) return(NULL)
  newdata <- compute_columns(fit$recipes, as_rows(newdata, "newdata"))
  used <- names(newdata) %in% fit$columns
  # A table has no rows without a column. The names of a few others may show a misspelling.
  others <- utils::head(setdiff(names(newdata), c(fit$columns, "", NA)), 20)
  unread <- rep(list(encode_column(numeric(nrow(newdata)))), length(others))
  columns <- c(encode_table(newdata[used]), stats::setNames(unread, others))
  if (length(columns) > 0) columns else encode_table(list(.row = seq_len(nrow(newdata))))
}
