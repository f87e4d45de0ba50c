//! Users' text inside our own, kept as text.

use std::path::Path;

/// `text` with its control characters spelt out, so that a label cannot drive a terminal.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}

/// The same for a message, which keeps its line ends and tabs.
pub fn printable_lines(text: &str) -> String {
    let lines =
        text.split('\n').map(|line| Vec::from_iter(line.split('\t').map(printable)).join("\t"));
    Vec::from_iter(lines).join("\n")
}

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
