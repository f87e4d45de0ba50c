//! Running the program in a scratch folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

const PROGRAM: &str = env!("CARGO_BIN_EXE_mixwell");

/// A hierarchical model, whose data is [`GROUPS_DATA`].
pub const GROUPS_MODEL: &str = "\
mu ~ normal(0, 5)
tau ~ half_normal(2)
theta[site] ~ normal(mu, tau)
y ~ normal(theta[site], 1)
";
pub const GROUPS_DATA: &str = "site,y\nA,1.2\nA,0.4\nB,3.1\nB,2.2\nC,-0.7\nC,0.3\nD,1.9\nD,4\n";

/// A folder that is removed afterwards.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// A folder with `groups.mw` and `groups.csv`.
    pub fn with_groups() -> Self {
        let folder = Self::new();
        folder.write("groups.mw", GROUPS_MODEL);
        folder.write("groups.csv", GROUPS_DATA);
        folder
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The names in the folder, sorted.
    pub fn names(&self) -> Vec<String> {
        let name = |entry: std::io::Result<fs::DirEntry>| entry.unwrap().file_name().into_string();
        let mut names: Vec<_> = fs::read_dir(&self.0).unwrap().flat_map(name).collect();
        names.sort();
        names
    }

    /// The program with these arguments, ready to start here.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(args).current_dir(&self.0).stdin(Stdio::null());
        command
    }

    /// Runs a bash script here, with the program on its path.
    pub fn shell(&self, script: &str) -> Output {
        let own = Path::new(PROGRAM).parent().unwrap().display();
        let path = format!("{own}:{}", std::env::var("PATH").unwrap_or_default());
        let mut bash = Command::new("bash");
        bash.args(["-c", script]).env("PATH", path).current_dir(&self.0).stdin(Stdio::null());
        bash.output().unwrap()
    }

    /// The standard output of a script that must succeed.
    #[track_caller]
    pub fn succeeds(&self, script: &str) -> String {
        let output = self.shell(&format!("set -eo pipefail\n{script}"));
        assert!(output.status.success(), "{script}\n{}{}", stdout(&output), stderr(&output));
        stdout(&output)
    }

    /// Checks that a script exits with status 1 and says `words`.
    #[track_caller]
    pub fn fails(&self, script: &str, words: &str) {
        let output = self.shell(script);
        let said = stderr(&output);
        assert!(
            output.status.code() == Some(1) && said.contains(words),
            "{script}\n{}\n{said}",
            output.status
        );
    }
}

pub fn stdout(output: &Output) -> String {
    String::from_utf8_lossy(&output.stdout).into_owned()
}

pub fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}
