test_that("a fit survives saveRDS, in another process", {
  hinge <- function(x) pmax(x - 3, 0)
  environment(hinge) <- baseenv()
  fit <- mixwell(stats::as.formula("mpg ~ hinge(wt)", list2env(list(hinge = hinge))), mtcars)
  path <- tempfile()
  saveRDS(fit, path)
  # The other process has a run of its own under each small number.
  code <- sprintf(
    "library(mixwell); other <- mixwell(hp ~ 1, mtcars); p <- %s;
     saveRDS(fitted(readRDS(p), data.frame(wt = 4)), p)", deparse(path)
  )
  expect_equal(system2(file.path(R.home("bin"), "Rscript"), c("-e", shQuote(code))), 0)
  expect_equal(readRDS(path), fitted(fit, data.frame(wt = 4)))
})

test_that("a copy outlives its original", {
  fit <- mixwell(mpg ~ wt, mtcars, seed = 1)
  copy <- unserialize(serialize(fit, NULL))
  number <- run_of(fit)
  rm(fit)
  gc()
  expect_error(ask("describe", list(run = number)), "no longer in memory")
  expect_identical(fixef(copy), fixef(line))
})

test_that("files are written, and not replaced unasked", {
  path <- write_run(growth, tempfile())
  expect_error(write_run(line, path), "`force = TRUE`")
  expect_identical(fitted(read_run(path), chicks[1:3, ]), fitted(growth, chicks[1:3, ]))
  expect_match(readLines(report(line, tempfile(), "A < B"), warn = FALSE), "A &lt; B",
               all = FALSE)
  table <- read.csv(export_draws(line, tempfile(fileext = ".csv")))
  expect_same(table$sigma, as.matrix(line, "sigma"))
})

test_that("a seed gives the command's draws, and each opens the other's runs", {
  command <- Sys.getenv("MIXWELL_COMMAND")
  skip_if(command == "", "MIXWELL_COMMAND does not name the command")
  table <- tempfile(fileext = ".csv")
  write.csv(iris, table, row.names = FALSE)
  path <- tempfile()
  formula <- "Sepal.Length ~ Petal.Width + Species"
  system2(command, shQuote(c("fit", formula, table, "--seed", 5, "--out", path)), FALSE, FALSE)
  fit <- mixwell(formula, iris, seed = 5)
  expect_identical(as.array(read_run(path)), as.array(fit))
  lines <- system2(command, shQuote(c("predict", write_run(fit, tempfile()), table)), TRUE)
  expect_equal(read.csv(text = lines)$mean, fitted(fit)[, 1])
})

test_that("an interrupt keeps the draws, and resume goes on as if there had been none", {
  skip_on_os("windows")
  request <- pose(mpg ~ wt, mtcars, NULL, NULL, NULL, NULL, "no", globalenv())$request
  request <- c(request, settings(draws = 2000, thin = 100, chains = 1, seed = 1))
  interrupt <- function(draws, total, warmup) {
    if (draws == 0) return()
    Sys.sleep(worth_keeping)
    tools::pskill(Sys.getpid(), tools::SIGINT)
    Sys.sleep(10)
  }
  expect_warning(made <- ask("sample", request, interrupt), "`resume(fit)`", fixed = TRUE)
  partial <- new_fit(made)
  expect_lt(partial$about$draws, 2000)
  expect_identical(as.array(resume(partial)), as.array(new_fit(ask("sample", request))))
})

test_that("the bar shows how far a run has got", {
  bar <- progress_bar(delay = 0, width = 4)
  expect_match(capture.output(bar$show(50, 100, 9), type = "message"), "[==  ] 50 of 100",
               fixed = TRUE)
})
