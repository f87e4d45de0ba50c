//! Smooths, processes and covariances that are made from the data.

use super::new_data::means;
use super::{all_close, evaluate, model};

const ROWS: &str = "y,x,z,g / 1,1,3,a / 2,4,1,b / 3,2,8,a / 4,7,2,b / 5,7,2,a";

/// The figures are those of `standata` in brms 2.23.
#[test]
fn a_process_has_the_basis_and_the_frequencies_of_brms() {
    let text = "G = design(gp(x, z, k = 2, c = 1.5)); u[G] ~ normal(0, 1); y ~ normal(G @ u, 1)";
    let (model, draw) = (model(text, ROWS), [1.0, 0.0, 0.0, 2.0]);
    let row = [0.628148865212091, -0.084159068313514, 0.413268970338015, -0.055369568318474];
    all_close(&evaluate(&model, "G[2, :]", &draw), &row);
    let frequencies =
        [1, 1, 2, 1, 1, 2, 2, 2].map(|it| f64::from(it) * std::f64::consts::FRAC_PI_3);
    all_close(&evaluate(&model, "frequencies(G)", &draw), &frequencies);
    assert_eq!(evaluate(&model, "sum(square(frequencies(G)), over = 1:2) * u", &draw).len(), 4);
    all_close(&means(&model, "x,z / 4,1", &draw, 0), &[row[0] + 2.0 * row[3]]);
}

#[test]
fn a_smooth_s_blocks_are_picked_by_number_in_any_table() {
    for (declared, used, size) in [
        ("b[1:1] ~ normal(0, 1); u[1:2] ~ normal(0, 1)", "S[1:1] @ b + S[2:3] @ u", 3),
        ("u[S] ~ normal(0, 1)", "S @ u", 3),
        ("u[1:3] ~ normal(0, 1)", "S[1:3] @ u", 3),
        ("u[g, 1:2] ~ normal(0, 1)", "S[2:3] @ u[g]", 4),
    ] {
        let text = format!("S = design(s(x, bs = \"tp\")); {declared}; y ~ normal({used}, 1)");
        let (model, draw) = (model(&text, ROWS), &[0.3, -1.0, 2.0, 0.7][..size]);
        let fitted = evaluate(&model, used, draw);
        all_close(&means(&model, "x,g / 7,b / 1,a", draw, 0), &[fitted[3], fitted[0]]);
    }
}

#[test]
fn a_unit_covariance_is_blind_to_the_coding() {
    let years = (0..12).chain([3, 3]).map(|i| format!(" / {i},{}", 1990 + 3 * i));
    let rows = format!("y,t{}", years.collect::<String>());
    let variances = |columns: &str, centred: &str, more: &str| {
        let text = format!(
            "X = {columns}; S = unit_covariance(X{more}); b[X] ~ multi_normal(0, S); C = {centred}
             y ~ normal(X @ b, 1)"
        );
        let model = model(&text, &rows);
        let draw = vec![0.0; model.parameter_len()];
        evaluate(&model, "sum(square(C @ cholesky(S)), over = X)", &draw)
    };
    let raw = variances(
        "columns(t, t^2, t^3)",
        "X - sum(X * (cumsum(t > 0) <= 12), over = row) / 12",
        "",
    );
    let plain = variances(
        "columns(y, y^2, y^3)",
        "X - sum(X * (cumsum(t > 0) <= 12), over = row) / 12",
        "",
    );
    assert!((plain[..12].iter().sum::<f64>() - 12.0).abs() < 1e-8);
    // The diagonal's inflation shows, since these columns are so nearly dependent.
    assert!(raw.iter().zip(&plain).all(|(a, b)| (a - b).abs() < 0.02), "{raw:?} {plain:?}");
    let whole = variances("design(1 + y)", "X", ", centre = FALSE");
    assert!((whole[..12].iter().sum::<f64>() - 12.0).abs() < 1e-8);
}

#[test]
fn dependent_and_constant_columns_are_independent_in_a_unit_covariance() {
    let columns: [&[f64]; 3] = [&[0.1; 4], &[1.0, 3.0, 3.0, 5.0], &[2.0, 6.0, 6.0, 10.0]];
    let expected = [1.0, 0.0, 0.0, 0.0, 3.0 / 8.0, 0.0, 0.0, 0.0, 3.0 / 32.0];
    all_close(&mixwell_language::design::unit_covariance(&columns, true), &expected);
}
