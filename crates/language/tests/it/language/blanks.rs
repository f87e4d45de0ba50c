//! Blank cells, read as such and taken as unknowns.

use mixwell_language::{Model, ModelOptions};

use super::new_data::{assert_spread, by_rows, means};
use super::{all_close, at, close, evaluate, model, normal, table, try_model};

const ROWS: &str = "y,x,z / 1,2,0 / 4,NA,1 / 2,7,3 / 9,NA,5";
const IMPUTING: &str = "c ~ flat(); b ~ flat(); gaps = blanks(x)
    x_missing[gaps] ~ normal(c * z, 2); x ~ normal(c * z, 2)
    local full = fill_blanks(x, x_missing[gaps]); y ~ normal(b * full, 1)";

#[test]
fn blanks_can_be_marked_and_filled() {
    let model = model("b ~ flat(); y ~ normal(fill_blanks(x, b * z) + is_blank(x), 1)", ROWS);
    assert_eq!(means(&model, ROWS, &[2.0], 0), [2.0, 3.0, 7.0, 11.0]);
    assert_eq!(means(&model, "z / 4", &[2.0], 0), [9.0]);
    assert!(model.cases(Some(&table("x,z / NA,1"))).unwrap().can_predict(0));
    let bare =
        try_model("b ~ flat(); y ~ normal(b * x + is_blank(x), 1)", ROWS, &Default::default());
    assert!(bare.unwrap_err().contains("row 2, column `x`: the cell is blank"));
}

#[test]
fn a_blank_predictor_is_an_unknown_with_the_law_of_the_others() {
    let (model, draw) = (model(IMPUTING, ROWS), [0.5, 2.0, 1.5, 4.0]);
    assert_eq!(model.names(), ["c", "b", "x_missing[2]", "x_missing[4]"]);
    let point = at(&model, &draw);
    close(point.log_prior, normal(1.5, 0.5, 2.0) + normal(4.0, 2.5, 2.0));
    let of_y: f64 = [(1.0, 4.0), (4.0, 3.0), (2.0, 14.0), (9.0, 8.0)]
        .map(|(y, mean)| normal(y, mean, 1.0))
        .iter()
        .sum();
    close(point.log_likelihood, of_y + normal(2.0, 0.0, 2.0) + normal(7.0, 1.5, 2.0));
    assert_eq!(evaluate(&model, "x_missing[gaps]", &draw), [0.0, 1.5, 0.0, 4.0]);

    let cases = model.cases(None).unwrap();
    assert!(
        cases.can_predict(1)
            && !cases.can_score(0, 1)
            && cases.can_score(1, 1)
            && cases.can_score(0, 2)
    );
    all_close(&by_rows(&cases, &draw, 0).0, &[0.0, 0.5, 1.5, 2.5]);
    assert!(model.description().starts_with("observed: x (4 rows, less 2 blank), y (4 rows)"));
}

#[test]
fn the_blanks_of_new_rows_are_drawn_from_their_prior() {
    let text = IMPUTING.replace("; x ~ normal(c * z, 2)", "");
    for rows in ["x,z / NA,6 / 1,1", "z / 6"] {
        assert_spread(&model(&text, ROWS), rows, &[0.5, 2.0, 1.5, 4.0], 6.0, 16.0);
    }
    let complete = model(&text, "y,x,z / 1,2,0 / 2,7,3");
    assert_spread(&complete, "z / 6", &[0.5, 2.0, 99.0], 6.0, 16.0);
}

#[test]
fn dropping_rows_spares_the_unknowns_and_their_labels() {
    let options = ModelOptions { drop_missing: true, ..Default::default() };
    let model = try_model(IMPUTING, "y,x,z / NA,2,0 / 4,NA,1 / 2,7,3", &options).unwrap();
    assert_eq!(
        (model.kept_rows(), &model.names()[2..]),
        (Some(&[1, 2][..]), &["x_missing[2]".into()][..])
    );
}

#[test]
fn a_skipped_row_need_not_allow_any_other_row_s_value() {
    let counts = model("g = blanks(k); p ~ beta(1, 1); k ~ binomial(n, p)", "k,n / 5,5 / NA,1");
    close(at(&counts, &[0.5]).log_likelihood, 5.0 * 0.5f64.ln());
    let words =
        model("g = blanks(k); p ~ beta(1, 1); k ~ bernoulli(p)", "k,n / NA,1 / no,1 / yes,1");
    close(at(&words, &[0.2]).log_likelihood, 0.16f64.ln());
    let marks = model("g = blanks(x); p ~ beta(1, 1); is_blank(x) ~ bernoulli(p)", ROWS);
    close(at(&marks, &[0.2]).log_likelihood, 2.0 * 0.16f64.ln());
}

#[test]
fn a_column_of_unknowns_cannot_stand_bare() {
    for line in [
        "y ~ normal(b * x, 1)",
        "scale(x) ~ normal(b, 1)",
        "y ~ normal(b * I(x), 1)",
        "x - max(x) ~ normal(b, 1)",
    ] {
        let error =
            try_model(&format!("b ~ flat(); {line}; gaps = blanks(x)"), ROWS, &Default::default());
        assert!(error.unwrap_err().contains("write `fill_blanks(x, …)`"), "{line}");
    }
    assert!(
        model(IMPUTING, ROWS).lower_expression(&mixwell_graph::Graph::new(), "mean(x)").is_err()
    );
}

#[test]
fn the_blank_rows_are_no_ordinary_grouping() {
    for line in [
        "v[drop_first(gaps)] ~ normal(z, 1)",
        "v = mean(z, by = gaps)",
        "v = z[gaps]",
        "v[gaps:z] ~ flat()",
        "v = blanks(2 * z)",
    ] {
        let text = format!("b ~ flat(); y ~ normal(b, 1); gaps = blanks(x); {line}");
        assert_eq!(
            Model::new(&text, Some(&table(ROWS)), &Default::default()).unwrap_err().line(),
            Some(1)
        );
    }
    assert_eq!(evaluate(&model(IMPUTING, ROWS), "size(gaps)", &[0.0; 4]), [2.0]);
}

#[test]
fn a_blank_response_is_left_to_be_predicted() {
    let model = model("m ~ normal(0, 1); y ~ normal(m, 1)", "y / 1 / NA / 3");
    let expected = normal(1.0, 0.5, 1.0) + normal(3.0, 0.5, 1.0);
    close(at(&model, &[0.5]).log_likelihood, expected);
    assert!(model.description().contains("less 1 blank"));
}

#[test]
fn a_blank_predictor_with_a_line_of_its_own_is_an_unknown() {
    let x = normal(2.0, 0.5, 1.0) + normal(-1.0, 1.0, 1.0);
    let expected = normal(0.5, 0.0, 1.0) + x + normal(1.0, 2.0, 1.0) + normal(4.0, -1.0, 1.0);
    for lines in
        ["x ~ normal(m * z, 1); y ~ normal(x, 1)", "y ~ normal(x, 1); x ~ normal(m * z, 1)"]
    {
        let model = model(&format!("m ~ normal(0, 1); {lines}"), "z,x,y / 1,2,1 / 2,NA,4");
        assert_eq!(model.names(), ["m", "x_missing[2]"]);
        let point = at(&model, &[0.5, -1.0]);
        close(point.log_prior + point.log_likelihood, expected);
    }
}

#[test]
fn a_blank_class_is_summed_over() {
    let model = model("p ~ beta(1, 1); x ~ bernoulli(p); y ~ normal(x, 1)", "x,y / 1,1 / NA,2");
    let point = super::at_coordinates(&model, mixwell_language::Coordinates::Plain, &[0.0]);
    let either = 0.5 * (normal(2.0, 0.0, 1.0).exp() + normal(2.0, 1.0, 1.0).exp());
    let expected = (0.25 * 0.5 * either).ln() + normal(1.0, 1.0, 1.0);
    close(point.log_prior + point.log_likelihood, expected);
}

#[test]
fn an_autoregression_bridges_its_gaps_and_goes_on() {
    let model = model("b ~ normal(0, 1); y ~ normal(b * lag(y), 1)", "t,y / 1,2 / 2,NA / 3,6");
    let expected = normal(3.0, 1.0, 1.0) + normal(6.0, 1.5, 1.0);
    close(at(&model, &[0.5, 3.0]).log_likelihood, expected);
    close(means(&model, "t / 4", &[0.5, 3.0], 1)[0], 3.0);
    let text = "b ~ normal(0, 1); y ~ lognormal(b * log(lag(y)), 1)";
    let positive = super::model(text, "t,y / 1,2 / 2,NA / 3,6");
    assert!(positive.initial_point(&[("y_missing[2]".into(), -1.0)]).is_err());
}
