//! `mixwell classic install DIR`: links of the classic names, each of which leads back to mixwell.
//!
//! Where symbolic links cannot be made, as by most users of Windows, they are hard links or copies.

use std::env::consts::EXE_EXTENSION;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use mixwell_run::Error;

use crate::commands::PROGRAMS;
use crate::{Arguments, Failure, Out, Outcome};

/// The file that holds the checksum of the program, in a folder that has copies of it.
const RECORD: &str = ".mixwell-copies";

pub fn install(called: &Path, args: &mut Arguments, out: &mut Out) -> Outcome {
    let folder = Path::new(args.word("the folder")?);
    args.finish()?;
    let mixwell = locate(called).map_err(Error::io("find", called))?;
    let links: Vec<_> =
        PROGRAMS.iter().map(|p| folder.join(p.name).with_extension(EXE_EXTENSION)).collect();
    let count = links.len();
    place(&mixwell, folder, &links, symlink)?;
    let folder = folder.display();
    Ok(writeln!(out, "Installed {count} programs in {folder}; put that folder on your PATH.")?)
}

fn place(
    mixwell: &Path,
    folder: &Path,
    links: &[PathBuf],
    symlink: fn(&Path, &Path) -> io::Result<()>,
) -> Outcome {
    let record = folder.join(RECORD);
    let copied = fs::read_to_string(&record).ok();
    // What an earlier installation made is replaced, and nothing else is.
    let is_ours = |link: &Path| match fs::read_link(link) {
        Ok(target) => target == mixwell || is_mixwell(&target),
        Err(_) if copied.is_none() || !link.is_file() => false,
        // A hard link changes with a program that is overwritten.
        Err(_) => checksum(link).is_ok_and(|own| {
            Some(&own) == copied.as_ref() || checksum(mixwell).is_ok_and(|now| now == own)
        }),
    };
    if let Some(taken) = links.iter().find(|link| link.symlink_metadata().is_ok() && !is_ours(link))
    {
        let taken = taken.display();
        return Err(Failure::refusal(format!(
            "{taken} exists and is not mixwell's; nothing was installed"
        )));
    }
    fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    for link in links.iter().filter(|link| link.symlink_metadata().is_ok()) {
        fs::remove_file(link).map_err(Error::io("replace", link))?;
    }
    let unlinked: Vec<_> = links.iter().filter(|link| symlink(mixwell, link).is_err()).collect();
    if !unlinked.is_empty() {
        let own = checksum(mixwell).map_err(Error::io("read", mixwell))?;
        fs::write(&record, own).map_err(Error::io("create programs in", folder))?;
    }
    for link in unlinked {
        let made = fs::hard_link(mixwell, link).or_else(|_| fs::copy(mixwell, link).map(drop));
        made.map_err(Error::io("create", link))?;
    }
    Ok(())
}

fn checksum(path: &Path) -> io::Result<String> {
    fs::read(path).map(|bytes| format!("{} {:08x}\n", bytes.len(), crc32fast::hash(&bytes)))
}

fn is_mixwell(path: &Path) -> bool {
    path.file_stem().is_some_and(|stem| stem == "mixwell")
}

/// The running program, unless that is an interpreter and mixwell is the script that it was given.
fn locate(called: &Path) -> io::Result<PathBuf> {
    let running = env::current_exe()?;
    if is_mixwell(&running) || !called.is_file() {
        Ok(running)
    } else {
        std::path::absolute(called)
    }
}

fn symlink(target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, link);
    #[cfg(windows)]
    return std::os::windows::fs::symlink_file(target, link);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_no_symbolic_links_only_its_own_copies_are_replaced() -> io::Result<()> {
        let root = tempfile::tempdir()?;
        let (mixwell, folder) = (root.path().join("mixwell"), root.path().join("bin"));
        let links = [folder.join("calc"), folder.join("series")];
        let replace = |path: &Path, text: &str| {
            let _ = fs::remove_file(path);
            fs::write(path, text)
        };
        let install =
            || place(&mixwell, &folder, &links, |_, _| Err(io::ErrorKind::Unsupported.into()));
        for release in ["first", "second"] {
            replace(&mixwell, release)?;
            assert!(install().is_ok());
            assert_eq!(fs::read_to_string(&links[1])?, release);
        }
        replace(&links[1], "FBM's own")?;
        assert!(install().is_err());
        assert_eq!(fs::read_to_string(&links[1])?, "FBM's own");
        Ok(())
    }
}
