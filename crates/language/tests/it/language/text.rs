//! Model text as people type and save it.

use mixwell_language::{quote_name, quote_text};

use super::{at, model};

const ROWS: &str = "y,g / 1,a / 2,b";

#[test]
fn untidy_text_means_what_clean_text_does() {
    let clean = "m ~ normal(-1, 2e-1)\ny ~ normal(m * (g == \"a\"), 1)\n";
    let expected = at(&model(clean, ROWS), &[0.5]);
    for text in [
        &format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        &clean.replace('\n', "\r"),
        &clean.replace('\n', " ;; "),
        &clean.replace('\n', " # a comment's (\n\n"),
        &clean.replace(' ', "\u{a0}"),
        &clean.replace(", ", ",\n\t"),
        &clean.replace("\"a\"", "“a”").replace('-', "−"),
        &clean.replace("\"a\"", "‘a’").replace('-', "–").replace('*', "×").replace('~', "∼"),
        "m ~\n normal(sigma = .2, mu = -1.,)\n`y` ~ normal(m *\n('a' == g), +1)",
    ] {
        let found = at(&model(text, ROWS), &[0.5]);
        assert_eq!(
            (found.log_prior, found.log_likelihood),
            (expected.log_prior, expected.log_likelihood),
            "{text}"
        );
    }
}

#[test]
fn names_may_hold_dots_and_any_letters_and_match_functions() {
    let model = model(
        "größe.1 ~ flat(); beta ~ beta(1, 1); param ~ flat(); σ ~ half_flat(); design = 1; target = 2
         `2nd dose` ~ normal(größe.1 + beta + param * design + target, σ)",
        "2nd dose / 1",
    );
    assert_eq!(model.names(), ["größe.1", "beta", "param", "σ"]);
}

#[test]
fn any_name_or_label_can_be_quoted() {
    for name in [
        "x",
        "and",
        "body mass (g)",
        "2nd",
        "a`b",
        "back\\slash",
        "say \"so\"",
        "two\nlines",
        ".5",
        "#",
    ] {
        let model =
            model(&format!("{}[[{}]] ~ normal(0, 1)", quote_name(name), quote_text(name)), "");
        assert_eq!(model.names(), [format!("{name}[{name}]")]);
    }
    assert_eq!(quote_name("Petal.Width"), "Petal.Width");
}
