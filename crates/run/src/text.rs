//! Users' text inside our own, kept as text.

use std::path::Path;

pub use mixwell_text::{counted, printable, printable_lines};

/// `text` as one word of a shell command.
pub fn shell_word(text: &str) -> String {
    shlex::try_quote(&text.replace('\0', "")).unwrap_or_default().into_owned()
}

/// The command that does `verb` to a run's file, safe to paste into a shell.
pub fn command(verb: &str, run: &Path) -> String {
    let name = run.to_string_lossy();
    let guard = if name.starts_with('-') { "./" } else { "" };
    format!("mixwell {verb} {guard}{}", shell_word(&name))
}

#[cfg(test)]
mod tests {
    use super::command;

    #[test]
    fn a_file_s_name_stays_one_argument() {
        assert_eq!(command("resume", "runs/a-1.run".as_ref()), "mixwell resume runs/a-1.run");
        assert_eq!(command("resume", "-$(a) b".as_ref()), "mixwell resume ./'-$(a) b'");
    }
}
