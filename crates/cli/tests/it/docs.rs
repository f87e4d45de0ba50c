//! The examples in the README and in `docs/` work. `DOCS=NAME` picks the pages whose path holds NAME.
//!
//! A page's `console` blocks are one shell session, in a folder that holds a copy of `examples/`.
//! A command starts with `$ `, and goes on after a backslash or on lines that start with `> `.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Folder, stderr, stdout};

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => path.is_file().then(|| path.to_owned()).into_iter().collect(),
    }
}

/// Each page's name and text.
fn pages() -> Vec<(String, String)> {
    let (root, wanted) = (root(), std::env::var("DOCS").unwrap_or_default());
    let pages: Vec<_> = ["README.md", "docs", "examples"]
        .iter()
        .flat_map(|place| files_under(&root.join(place)))
        .map(|path| (path.strip_prefix(&root).unwrap().display().to_string(), path))
        .filter(|(name, _)| name.ends_with(".md") && name.contains(&wanted))
        .map(|(name, path)| (name, fs::read_to_string(path).unwrap()))
        .collect();
    assert!(!pages.is_empty(), "no page matches");
    pages
}

/// The fenced blocks of one language, as numbered lines.
fn blocks<'a>(page: &'a str, language: &str) -> Vec<Vec<(usize, &'a str)>> {
    let mut lines = (1..).zip(page.lines());
    let mut blocks = Vec::new();
    while let Some((_, line)) = lines.next() {
        if let Some((indent, opened)) = line.split_once("```")
            && indent.trim().is_empty()
        {
            let body = lines.by_ref().take_while(|(_, line)| line.trim() != "```");
            let body = body.map(|(at, line)| (at, line.strip_prefix(indent).unwrap_or(line)));
            let body: Vec<_> = body.collect();
            blocks.extend((opened.trim() == language).then_some(body));
        }
    }
    blocks
}

/// A script that runs the page's commands, and names the line of the first that fails.
fn script(name: &str, page: &str) -> String {
    let mut script = String::from("set -o pipefail\n");
    for block in blocks(page, "console") {
        let mut lines = block.into_iter().peekable();
        while let Some((number, line)) = lines.next() {
            let Some(mut last) = line.strip_prefix("$ ") else { continue };
            script += last;
            let goes_on = |last: &str, next: &str| {
                last.ends_with('\\') || next.starts_with("> ") || next == ">"
            };
            while let Some((_, next)) = lines.next_if(|(_, next)| goes_on(last, next)) {
                last = if next == ">" { "" } else { next.strip_prefix("> ").unwrap_or(next) };
                script += &format!("\n{last}");
            }
            script +=
                &format!("\n[ $? = 0 ] || {{ echo '{name}:{number} failed' >&2; exit 1; }}\n");
        }
    }
    script
}

fn run_page(name: &str, page: &str) -> Option<String> {
    let (folder, root) = (Folder::new(), root());
    for example in files_under(&root.join("examples")) {
        let copy = folder.path(example.strip_prefix(&root).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(example, copy).unwrap();
    }
    let output = folder.shell(&script(name, page));
    let tail = |text: String| {
        let lines: Vec<_> = text.lines().collect();
        lines[lines.len().saturating_sub(12)..].join("\n")
    };
    (!output.status.success())
        .then(|| format!("{}\n{}", tail(stdout(&output)), tail(stderr(&output))))
}

#[test]
fn every_command_succeeds() {
    let cores = mixwell::parallel::cores();
    let outcomes = mixwell::parallel::map(cores, pages(), |(name, page)| run_page(&name, &page));
    let failures: Vec<String> = outcomes.into_iter().flatten().collect();
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

#[test]
fn a_failing_command_is_caught_and_placed() {
    let page =
        "```console\n$ cat > a <<END\n> 1\n> END\n$ grep \\\n 1 a\n1\n$ grep 2 a | cat\n```\n";
    assert!(run_page("page.md", page).unwrap().ends_with("page.md:8 failed"));
}

#[test]
fn every_model_parses() {
    for (name, page) in pages() {
        for block in blocks(&page, "mixwell") {
            let text: String = block.iter().map(|(_, line)| format!("{line}\n")).collect();
            if let Err(error) = mixwell::model::check_syntax(&text) {
                panic!("{name}, the model at line {}: {error}", block[0].0);
            }
        }
    }
}
