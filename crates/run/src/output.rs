//! Files that appear whole or not at all, and never in place of an input.

use std::fs::{self, File};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::{PathPersistError, TempPath};

use crate::claim::{claim, sole_writer};
use crate::temporary::{self, Listed};
use crate::{Error, Result};

/// A place that has been cleared for writing. Nothing there changes until the new file is ready.
#[derive(Clone, Debug)]
pub struct Output {
    path: PathBuf,
    taken: IfTaken,
}

/// What to do if there is a file of that name.
#[derive(Clone, Copy, Debug, PartialEq)]
enum IfTaken {
    Refuse,
    Replace,
    Renumber,
}

impl Output {
    /// Refuses a `path` that is one of `inputs` under any name, or that exists, unless `force`.
    pub fn new(path: impl Into<PathBuf>, force: bool, inputs: &[&Path]) -> Result<Self> {
        let path = path.into();
        if let Ok(existing) = fs::metadata(&path)
            && (existing.is_file() || existing.is_dir())
        {
            // Comparing opens both files, which would wait for ever on a named pipe.
            let same = |input: &&&Path| {
                let input = if **input == "-" { Path::new("/dev/stdin") } else { input };
                input.is_file() && same_file::is_same_file(input, &path).unwrap_or(false)
            };
            if let Some(input) = inputs.iter().find(same) {
                return Err(Error::invalid(format!(
                    "writing {} would replace the input {}; choose another name",
                    path.display(),
                    input.display()
                )));
            }
            if !force {
                return Err(already_exists(&path));
            }
        }
        Ok(Self { path, taken: if force { IfTaken::Replace } else { IfTaken::Refuse } })
    }

    /// The first name that is free among `path` and its numbered variants: `a.run`, `a-2.run`...
    pub fn unused(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), taken: IfTaken::Renumber }
    }

    /// The name that was asked for.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Makes the file from whatever `contents` writes, and returns its name.
    pub fn write(self, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<PathBuf> {
        let (file, staged) = self.stage()?;
        let mut buffer = BufWriter::with_capacity(1 << 16, file);
        contents(&mut buffer)
            .and_then(|()| buffer.flush())
            .map_err(Error::io("write", staged.path()))?;
        staged.publish()
    }

    /// Opens the new file under a temporary name, which it keeps until [`Staged::publish`].
    pub fn stage(self) -> Result<(File, Staged)> {
        let failed = Error::io("write", &self.path);
        let mut destination = self.path.clone();
        let mut replaced = None;
        match fs::metadata(&self.path) {
            Ok(_) if self.taken == IfTaken::Renumber => {}
            // A device or a pipe is written in place, since renaming would remove it.
            Ok(existing) if !existing.is_file() => {
                let file = File::options().write(true).open(&self.path).map_err(failed)?;
                return Ok((file, Staged { output: self, temporary: None, destination, replaced }));
            }
            Ok(_) => {
                destination = fs::canonicalize(&self.path).map_err(&failed)?;
                replaced = Some(claim(&self.path, "write")?);
            }
            Err(_) => {}
        }
        let folder = destination.parent().unwrap_or(Path::new(""));
        let create = |path: &Path| sole_writer().create_new(true).open(path);
        let (made, listed) =
            temporary::create(|hidden| hidden.make_in(folder, create)).map_err(failed)?;
        let (file, path) = made.into_parts();
        Ok((file, Staged { output: self, temporary: Some((path, listed)), destination, replaced }))
    }
}

/// A file that is being written out of sight. Dropping it removes the file.
#[derive(Debug)]
pub struct Staged {
    output: Output,
    temporary: Option<(TempPath, Listed)>,
    destination: PathBuf,
    /// The file to be replaced, locked so that no run starts writing to it meanwhile.
    replaced: Option<File>,
}

impl Staged {
    /// The name that was asked for.
    pub fn path(&self) -> &Path {
        &self.output.path
    }

    /// Gives the file its name, and returns that name.
    pub fn publish(self) -> Result<PathBuf> {
        let Output { path, taken } = self.output;
        let Some((mut temporary, _listed)) = self.temporary else { return Ok(path) };
        if let Some(old) = self.replaced {
            let renamed = temporary.persist(&self.destination).or_else(|refusal| {
                // Windows and its network shares cannot rename over a file that is open.
                drop(old);
                refusal.path.persist(&self.destination)
            });
            renamed.map_err(|refusal| Error::io("write", &path)(refusal.error))?;
            return Ok(path);
        }
        let (mut name, mut number) = (path.clone(), 1);
        while let Err(refusal) = rename_unless_taken(temporary, &name) {
            match (refusal.error.kind(), taken) {
                (ErrorKind::AlreadyExists, IfTaken::Renumber) => temporary = refusal.path,
                (ErrorKind::AlreadyExists, IfTaken::Refuse) => return Err(already_exists(&path)),
                _ => return Err(Error::io("write", &path)(refusal.error)),
            }
            number += 1;
            name = numbered(&path, number);
        }
        Ok(name)
    }
}

fn rename_unless_taken(temporary: TempPath, name: &Path) -> Result<(), PathPersistError> {
    temporary.persist_noclobber(name).or_else(|refusal| match refusal.error.kind() {
        ErrorKind::AlreadyExists => Err(refusal),
        _ => reserve_and_rename(refusal.path, name),
    })
}

/// For a file system with neither an exclusive rename nor hard links. The name is empty for a moment.
fn reserve_and_rename(temporary: TempPath, name: &Path) -> Result<(), PathPersistError> {
    if let Err(error) = File::create_new(name).map(drop) {
        return Err(PathPersistError { error, path: temporary });
    }
    temporary.persist(name).inspect_err(|_| drop(fs::remove_file(name)))
}

fn already_exists(path: &Path) -> Error {
    let path = path.display();
    Error::invalid(format!(
        "{path} already exists; choose another name, or use --force to replace it"
    ))
}

fn numbered(path: &Path, number: usize) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    name.push(format!("-{number}"));
    if let Some(extension) = path.extension() {
        name.extend([".".as_ref(), extension]);
    }
    path.with_file_name(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reserved_name_is_given_once() -> io::Result<()> {
        let folder = tempfile::tempdir()?;
        let name = folder.path().join("a.run");
        let publish = |text: &str| -> io::Result<()> {
            let mut file = tempfile::NamedTempFile::new_in(&folder)?;
            file.write_all(text.as_bytes())?;
            Ok(reserve_and_rename(file.into_temp_path(), &name)?)
        };
        publish("first")?;
        assert_eq!(publish("second").map_err(|error| error.kind()), Err(ErrorKind::AlreadyExists));
        assert_eq!(fs::read_to_string(&name)?, "first");
        assert_eq!(fs::read_dir(&folder)?.count(), 1);
        Ok(())
    }
}
