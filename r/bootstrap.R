# Packs the Rust sources into src/rust.tar.gz, so that a source package needs nothing else.
# Run it in this folder before `R CMD build`. pkgbuild and remotes run it themselves.
#
# A plain copy would not do, since `R CMD build` leaves out any folder that is called `check`.

archive <- file.path(getwd(), "src", "rust.tar.gz")
here <- setwd("..")
files <- c("Cargo.toml", "Cargo.lock", file.path("crates", dir("crates", recursive = TRUE)))
utils::tar(archive, files[!grepl("^crates/[^/]+/tests/", files)], "gzip", tar = "internal")
setwd(here)
