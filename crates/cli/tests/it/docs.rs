//! The examples in the README and in `docs/` work. `DOCS=NAME` picks the pages whose path holds NAME.
//!
//! A page's `console` blocks are one shell session, in a folder that holds a copy of `examples/`.
//! A command starts with `$ `, and goes on after a backslash or on lines that start with `> `. Any
//! other lines are what it prints: they must be among its lines, in order, with `…` for what is left
//! out. Draws differ between instruction sets, so a figure need only be near the one that is shown.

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

/// A command of a page, and the output that is shown for it.
struct Example<'a> {
    line: usize,
    command: String,
    shown: Vec<&'a str>,
}

fn examples(page: &str) -> Vec<Example<'_>> {
    let mut all: Vec<Example> = Vec::new();
    for (line, text) in blocks(page, "console").into_iter().flatten() {
        let more = if text == ">" { Some("") } else { text.strip_prefix("> ") };
        match (text.strip_prefix("$ "), all.last_mut()) {
            (Some(command), _) => {
                all.push(Example { line, command: command.into(), shown: Vec::new() })
            }
            (None, Some(last)) if more.is_some() || last.command.ends_with('\\') => {
                last.command += &format!("\n{}", more.unwrap_or(text));
            }
            (None, Some(last)) => last.shown.push(text),
            (None, None) => {}
        }
    }
    all
}

/// A script that runs the commands, keeps what each prints, and names the line of the first that fails.
fn script(name: &str, examples: &[Example]) -> String {
    let each = examples.iter().map(|Example { line, command, .. }| {
        let failed = format!("tail -n 12 \"$kept/{line}\"; echo '{name}:{line} failed'; exit 1");
        format!("{{ {command}\n}} > \"$kept/{line}\" 2>&1 || {{ {failed}; }}\n")
    });
    format!("set -o pipefail; kept=$PWD/.printed; mkdir \"$kept\"\n{}", each.collect::<String>())
}

fn figure(word: &str) -> Option<f64> {
    word.trim_matches(['(', ')', ',', '.', ';', '%']).parse().ok()
}

/// Whether a printed word passes for a shown one. Two figures may differ by `error`, by a third, or by
/// five in the last place that is shown, unless they are small whole numbers.
fn is_like(shown: &str, printed: &str, error: f64) -> bool {
    let (Some(a), Some(b)) = (figure(shown), figure(printed)) else { return shown == printed };
    let decimals =
        shown.split_once('.').map_or(0, |(_, rest)| rest.matches(char::is_numeric).count());
    let places = if decimals > 0 { 5.0 * 0.1f64.powi(decimals as i32) } else { 0.0 };
    (a - b).abs() <= places.max(error).max(a.abs().max(b.abs()) / 3.0)
}

fn is_shown_by(shown: &str, printed: &str) -> bool {
    // The time that a run took is no part of its result.
    let words = |line: &str| {
        let line =
            line.strip_suffix(" s)").and_then(|it| it.rsplit_once(' ')).map_or(line, |it| it.0);
        line.split_whitespace().map(String::from).collect::<Vec<_>>()
    };
    let (start, printed) = (words(shown.split('…').next().unwrap_or(shown)), words(printed));
    // In a row of a summary the third word is the sd. At an ESS of 3,000, two runs' 5% quantiles
    // differ by 0.055 sd, and five times that is allowed.
    let sd = start.get(2).filter(|_| start.len() > 5).and_then(|word| figure(word));
    let error = 0.275 * sd.unwrap_or(0.0);
    (start.len() == printed.len() || shown.contains('…') && start.len() < printed.len())
        && start.iter().zip(&printed).all(|(shown, printed)| is_like(shown, printed, error))
}

fn run_page(name: &str, page: &str) -> Option<String> {
    let (folder, root) = (Folder::new(), root());
    for example in files_under(&root.join("examples")) {
        let copy = folder.path(example.strip_prefix(&root).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        fs::copy(example, copy).unwrap();
    }
    let examples = examples(page);
    let output = folder.shell(&script(name, &examples));
    if !output.status.success() {
        return Some(stderr(&output) + stdout(&output).trim_end());
    }
    let differs = |Example { line, shown, .. }: &Example| {
        let printed = fs::read(folder.path(format!(".printed/{line}"))).unwrap();
        let printed = String::from_utf8_lossy(&printed);
        let mut rest = printed.lines();
        let mut wanted = shown.iter().filter(|shown| !matches!(shown.trim(), "" | "…"));
        let missing = wanted.find(|shown| !rest.any(|printed| is_shown_by(shown, printed)))?;
        Some(format!("{printed}{name}:{line} did not print `{missing}`"))
    };
    let failures: Vec<String> = examples.iter().filter_map(differs).collect();
    (!failures.is_empty()).then(|| failures.join("\n\n"))
}

#[test]
fn every_command_succeeds_and_prints_what_is_shown() {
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
fn output_that_is_not_as_shown_is_caught() {
    let page = |shown: &str| format!("```console\n$ echo 'mean 2.50 in 4 chains'\n{shown}\n```\n");
    for shown in ["mean 2.50 in 4 chains", "mean  2.47 in …"] {
        assert_eq!(run_page("page.md", &page(shown)), None);
    }
    for shown in ["mean 5.20 in 4 chains", "median 2.50 in 4 chains", "mean 2.50"] {
        assert!(run_page("page.md", &page(shown)).unwrap().contains("page.md:2 did not print"));
    }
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
