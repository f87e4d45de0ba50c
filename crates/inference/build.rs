//! Takes a checksum of the source of this crate and of the project's crates that it uses.
//!
//! A sampler's saved state means something only to the code that wrote it: its fields, and the
//! coordinates that its numbers are in, can change with any of that source.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let own = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").unwrap_or_default());
    let mut folders = BTreeSet::new();
    gather(own, &mut folders)?;
    let mut checksum = crc32fast::Hasher::new();
    for folder in folders {
        let source = folder.join("src");
        println!("cargo::rerun-if-changed={}", source.display());
        add(&source, &mut checksum)?;
    }
    println!("cargo::rustc-env=SOURCE_CHECKSUM={:08x}", checksum.finalize());
    Ok(())
}

/// Adds a crate's folder, and those of the crates that it uses, directly or not.
fn gather(folder: PathBuf, folders: &mut BTreeSet<PathBuf>) -> io::Result<()> {
    let manifest = folder.join("Cargo.toml");
    if folders.insert(folder.clone()) {
        println!("cargo::rerun-if-changed={}", manifest.display());
        let text = fs::read_to_string(manifest)?;
        let mut used = text.lines().filter_map(|it| it.strip_prefix("mixwell-")?.split_once('.'));
        used.try_for_each(|(name, _)| gather(folder.with_file_name(name), folders))?;
    }
    Ok(())
}

fn add(path: &Path, checksum: &mut crc32fast::Hasher) -> io::Result<()> {
    if path.is_dir() {
        let mut entries =
            fs::read_dir(path)?.map(|it| Ok(it?.path())).collect::<io::Result<Vec<_>>>()?;
        entries.sort();
        entries.iter().try_for_each(|entry| add(entry, checksum))?;
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        // A checkout may have either line ending.
        fs::read_to_string(path)?.lines().for_each(|line| checksum.update(line.as_bytes()));
    }
    Ok(())
}
