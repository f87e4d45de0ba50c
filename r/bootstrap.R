# Copies the Rust sources into src/rust, so that a source package needs nothing outside itself.
# Run it in this folder before `R CMD build`. pkgbuild, remotes and pak run it themselves.

files <- c("Cargo.toml", "Cargo.lock", paste0("crates/", dir("../crates", recursive = TRUE)))
files <- files[!grepl("^crates/[^/]+/tests/", files)]
copies <- file.path("src", "rust", files)
unlink("src/rust", recursive = TRUE)
for (folder in unique(dirname(copies))) dir.create(folder, recursive = TRUE, showWarnings = FALSE)
stopifnot(file.copy(file.path("..", files), copies))
