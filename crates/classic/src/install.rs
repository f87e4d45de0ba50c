//! `mixwell classic install DIR`: links of the classic names, each of which leads back to mixwell.

use std::env::consts::EXE_EXTENSION;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use mixwell_run::Error;

use crate::commands::PROGRAMS;
use crate::{Arguments, Failure, Out, Outcome};

pub fn install(called: &Path, args: &mut Arguments, out: &mut Out) -> Outcome {
    let folder = Path::new(args.word("the folder")?);
    args.finish()?;
    let mixwell = locate(called).map_err(Error::io("find", called))?;
    let links: Vec<_> =
        PROGRAMS.iter().map(|p| folder.join(p.name).with_extension(EXE_EXTENSION)).collect();
    // A link from an earlier installation is replaced, and nothing else is.
    let is_ours = |link: &Path| {
        fs::read_link(link).is_ok_and(|target| target == mixwell || is_mixwell(&target))
    };
    if let Some(taken) = links.iter().find(|link| link.symlink_metadata().is_ok() && !is_ours(link))
    {
        let taken = taken.display();
        return Err(Failure::refusal(format!(
            "{taken} exists and is not mixwell's; nothing was installed"
        )));
    }
    fs::create_dir_all(folder).map_err(Error::io("create", folder))?;
    for link in &links {
        if is_ours(link) {
            fs::remove_file(link).map_err(Error::io("replace", link))?;
        }
        symlink(&mixwell, link).map_err(Error::io("create", link))?;
    }
    let (count, folder) = (links.len(), folder.display());
    Ok(writeln!(out, "Installed {count} programs in {folder}; put that folder on your PATH.")?)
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
