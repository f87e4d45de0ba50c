//! Each mistake in `mistakes.txt`, and the message that it gets.
//!
//! After a change of wording, run this with `UPDATE_MESSAGES=1` and read the difference.

use mixwell_language::ModelOptions;

use super::try_model;

const ROWS: &str = "y,x,count,school,grade,sigma,gappy,typo
    / 1.5,1,1,A,low,2,1,1 / 2.5,0,2,B,high,2,,2 / 0.5,3,-1,A,mid,1,3,3 
    / 1,4,0,C,low,1,4,4o / 2,4,0,C,low,1,4,5";

#[test]
fn each_mistake_gets_its_message() {
    let recorded = include_str!("mistakes.txt").replace('\r', "");
    let answer = |case: &str| {
        let lines: Vec<&str> = case.lines().filter_map(|line| line.strip_prefix("> ")).collect();
        let message = try_model(&lines.join("\n"), ROWS, &ModelOptions::default()).err();
        format!("> {}\n{}\n", lines.join("\n> "), message.as_deref().unwrap_or("ACCEPTED"))
    };
    let found: Vec<String> = recorded.split("\n\n").map(answer).collect();
    if std::env::var_os("UPDATE_MESSAGES").is_some() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/language/mistakes.txt");
        std::fs::write(path, found.join("\n")).unwrap();
    }
    for (found, recorded) in found.iter().zip(recorded.split("\n\n")) {
        assert!(!found.contains("ACCEPTED"), "{found}");
        assert_eq!(found.trim_end(), recorded.trim_end());
    }
}
