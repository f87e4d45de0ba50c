//! Input past a limit is refused before it takes memory or stack.

use mixwell_data::{Column, Table};
use mixwell_language::{Model, ModelOptions};

use super::{at, model};

#[test]
fn what_is_past_a_limit_is_refused() {
    let x = Column::from_numbers("x", (0..100_000).map(f64::from).collect::<Vec<_>>());
    let table = Table::from_columns(vec![x]).unwrap();
    let deep =
        |open: &str, close: &str| format!("a = {}x{}", open.repeat(100_000), close.repeat(100_000));
    let lags: String = (1..99).map(|i| format!("a{i} = lag(a{})\n", i - 1)).collect();
    let many: String = (0..99).map(|i| format!("a{i}[1:1000, 1:1000] = 1\n")).collect();
    let ranges: String = (2..99)
        .map(|i| {
            format!(
                "b{i}[{i}:99999] = 1
"
            )
        })
        .collect();
    for (text, message) in [
        (deep("(", ")"), "nested more than 64 deep"),
        (deep("[", "]"), "nested more than 64 deep"),
        (deep("exp(", ")"), "nested more than 64 deep"),
        (deep("-", ""), "nested more than 64 deep"),
        (deep("", "[1]"), "nested more than 64 deep"),
        (deep("2^", ""), "nested more than 64 deep"),
        (deep("not ", ""), "nested more than 64 deep"),
        ("#".repeat(2_000_000), "over 1000000 bytes"),
        ("b[1:1e12] ~ normal(0, 1)".into(), "more than 1000000 labels"),
        ("b[1:1e6, 1:1e6, 1:1e6, 1:1e6] ~ normal(0, 1)".into(), "more than 2000000 numbers"),
        ("b[x, row] ~ normal(0, 1)".into(), "more than 2000000 numbers"),
        ("K = gp_exp_quad_cov(x, 1, 1)".into(), "more than 4194304 elements"),
        ("K = diag_matrix(1:100000)".into(), "more than 4194304 elements"),
        ("a = lag(x, 1e9)".into(), "from 1 to 1000 rows"),
        (format!("a0 = x\n{lags}"), "more than 32 lags"),
        (many, "elements in all"),
        (ranges, "labels in all"),
        ("a = rep_vector(x, 100000)".into(), "cells"),
    ] {
        let error = Model::new(&text, Some(&table), &ModelOptions::default()).unwrap_err();
        assert!(error.message().contains(message), "{message}: {error}");
        assert!(error.to_string().len() < 600, "{error}");
    }
}

#[test]
fn long_sums_and_long_chains_of_names_take_no_stack() {
    let sum = vec!["a * y"; 5_000].join(" + ");
    let chain: String = (1..5_000).map(|i| format!("local a{i} = a{} + y\n", i - 1)).collect();
    let model = model(&format!("a ~ flat(); a0 = {sum}\n{chain}target += a4999"), "y / 1 / 2");
    assert_eq!(at(&model, &[1.0]).log_likelihood, 3.0 * 9_999.0);
}
