//! Observed lines: responses, combinators and options.

use mixwell_language::{ModelOptions, Response};

use super::{at, close, model, normal, try_model};

fn classes(labels: &[&str]) -> Response {
    Response::Classes(labels.iter().map(|&label| label.to_owned()).collect())
}

#[test]
fn a_binary_response_may_be_spelt_in_any_way() {
    for (no, yes) in [("0", "1"), ("no", "yes"), ("FALSE", "TRUE")] {
        let model = model("p ~ beta(1, 1); y ~ bernoulli(p)", &format!("y / {yes} / {no} / {yes}"));
        close(at(&model, &[0.9]).log_likelihood, (0.9f64 * 0.1 * 0.9).ln());
        assert_eq!(model.observed()[0].response, classes(&[no, yes]));
    }
    let stated = model("p ~ beta(1, 1); factor(y, ['yes', 'no']) ~ bernoulli(p)", "y / yes / yes");
    close(at(&stated, &[0.9]).log_likelihood, 0.01f64.ln());
    assert_eq!(
        stated.description(),
        "observed: factor(y, ['yes', 'no']) (2 rows; `no` is a success)\nsampled: p (1 parameter)"
    );
}

#[test]
fn a_level_without_a_logit_gets_zero() {
    let expected = 2.0 + 1.0 - 3.0 * (1.0 + 1f64.exp() + 2f64.exp()).ln();
    let cases = [
        ("b[drop_first(y)] ~ flat(); y ~ categorical_logit(b)", "y / c / a / b"),
        ("b[1:2] ~ flat(); y ~ categorical_logit(b)", "y / 2 / 0 / 1"),
        ("b[2:3] ~ flat(); y ~ categorical_logit(b)", "y / 3 / 1 / 2"),
        ("b[1:2] ~ flat(); y ~ categorical_logit([0, b[1], b[2]])", "y / c / a / b"),
        ("b[1:2] ~ flat(); y ~ categorical(softmax(append_row(0, b)))", "y / 2 / 0 / 1"),
    ];
    for (text, rows) in cases {
        close(at(&model(text, rows), &[1.0, 2.0]).log_likelihood, expected);
    }
}

#[test]
fn a_class_that_no_row_has_is_still_a_class() {
    let model = model("p[1:3] ~ dirichlet(1); y ~ categorical(p)", "y / 3 / 1");
    assert_eq!(model.observed()[0].response, classes(&["1", "2", "3"]));
    close(at(&model, &[0.2, 0.3, 0.5]).log_likelihood, 0.1f64.ln());
}

#[test]
fn ordinal_levels_go_by_value_or_as_stated() {
    let below = |cut: f64| 1.0 / (1.0 + (0.5 - cut).exp());
    let expected =
        (1.0 - below(1.0)).ln() + below(-1.0).ln() + 2.0 * (below(1.0) - below(-1.0)).ln();
    let cases = [
        ("y", "y / 10 / -2 / 2 / 2"),
        ("factor(y, ['low', 'mid', 'high'])", "y / high / low / mid / mid"),
    ];
    for (left, rows) in cases {
        let model = model(
            &format!("cut[1:2] ~ ordered(flat()); {left} ~ ordered_logistic(0.5, cut)"),
            rows,
        );
        close(at(&model, &[-1.0, 1.0]).log_likelihood, expected);
    }
}

#[test]
fn a_mixture_may_be_written_in_several_ways() {
    let density = |y| (0.25 * normal(y, -1.0, 1.0).exp() + 0.75 * normal(y, 2.0, 1.0).exp()).ln();
    for line in [
        "y ~ mixture(w, normal(mu[1], 1), normal(mu[2], 1))",
        "y ~ mixture(w, normal(mu, 1))",
        "y ~ mixture(w[1], normal(mu[1], 1), normal(mu[2], 1))",
        "target += log_mix(w[1], normal_lpdf(y | mu[1], 1), normal_lpdf(y | mu[2], 1))",
        "target += log_sum_exp(log(w) + normal_lpdf([y, y] | mu, 1))",
    ] {
        let model = model(&format!("w[1:2] ~ dirichlet(1); mu[1:2] ~ flat(); {line}"), "y / 0 / 3");
        close(at(&model, &[0.25, 0.75, -1.0, 2.0]).log_likelihood, density(0.0) + density(3.0));
    }
}

#[test]
fn a_number_in_a_mixture_is_a_point_mass() {
    let model = model("p ~ beta(1, 1); y ~ mixture([p, 1 - p], 0, poisson(2))", "y / 0 / 1");
    let zero = (-2f64).exp();
    close(at(&model, &[0.25]).log_likelihood, (0.25 + 0.75 * zero).ln() + (0.75 * 2.0 * zero).ln());
    assert_eq!(model.observed()[0].response, Response::Counts);
}

#[test]
fn censoring_and_weights_take_columns() {
    let model = model(
        "r ~ half_flat(); t ~ weighted(censored(exponential(r), right = state == 'alive'), w)",
        "t,state,w / 2,dead,1 / 3,alive,2",
    );
    close(at(&model, &[0.5]).log_likelihood, 0.5f64.ln() - 1.0 - 2.0 * 1.5);
}

#[test]
fn columns_are_observed_together() {
    let expected = |a: f64, b: f64, x: f64| {
        normal(a, x, 2.0) + normal(b, 1.0 + 0.75 * (a - x), 3.0 * 0.75f64.sqrt())
    };
    for line in [
        "columns(a, b) ~ multi_normal([m * x, 1], covariance([2, 3], 0.5))",
        "[a, b] ~ multi_normal_cholesky([m * x, 1], cholesky_decompose([[4, 3], [3, 9]]))",
        "target += multi_normal_lpdf(columns(a, b) | [m * x, 1], [[4, 3], [3, 9]])",
    ] {
        let model = model(&format!("m ~ flat(); {line}"), "a,b,x / 1,2,3 / 4,6,5 / 0,1,1");
        let total = expected(1.0, 2.0, 3.0) + expected(4.0, 6.0, 5.0) + expected(0.0, 1.0, 1.0);
        close(at(&model, &[1.0]).log_likelihood, total);
    }
}

#[test]
fn a_target_is_summed_over_its_own_dimensions() {
    let model = model(
        "m[1:2] ~ flat(); target += m[1]; target += 10 * m; target += 100 * m[2] * y",
        "y / 1 / 2",
    );
    close(at(&model, &[1.0, 2.0]).log_likelihood, 1.0 + 30.0 + 600.0);
}

#[test]
fn data_may_be_written_in_the_model() {
    let model = model("p ~ beta(1, 1); 2 ~ binomial(3, p); y = [1, 0]; y ~ bernoulli(p)", "");
    close(at(&model, &[0.25]).log_likelihood, (3.0f64 * 0.0625 * 0.75 * 0.25 * 0.75).ln());
}

#[test]
fn several_lines_add_up_and_know_what_they_read() {
    let model = model("a ~ flat(); m ~ normal(a, 1); log(y) ~ normal(a * m, 1)", "m,y / 1,1 / 2,1");
    let expected = normal(1.0, 3.0, 1.0)
        + normal(2.0, 3.0, 1.0)
        + normal(0.0, 3.0, 1.0)
        + normal(0.0, 6.0, 1.0);
    close(at(&model, &[3.0]).log_likelihood, expected);
    let lines: Vec<_> =
        model.observed().iter().map(|it| (it.column.as_deref(), it.autoregressive)).collect();
    assert_eq!(lines, [(Some("m"), false), (None, true)]);
}

#[test]
fn dropping_rows_comes_before_freezing() {
    let options = ModelOptions { drop_missing: true, ..ModelOptions::default() };
    let text = "b[g] ~ flat(); y ~ normal(b[g] + center(x), 1)";
    let model =
        try_model(text, "y,x,g,unused / 1,1,a, / NA,100,b, / 2,3,a, / 3,,c,", &options).unwrap();
    assert_eq!((model.names(), model.kept_rows()), (vec!["b[a]".to_owned()], Some(&[0, 2][..])));
    close(at(&model, &[0.0]).log_likelihood, normal(1.0, -1.0, 1.0) + normal(2.0, 1.0, 1.0));
    assert!(model.description().ends_with("dropped: 2 of 4 rows, for missing values"));

    let error =
        try_model("b ~ flat(); y ~ normal(b * lag(x), 1)", "y,x / 1,1 / ,2 / 3,3 / 4,4", &options);
    assert!(
        error.unwrap_err().starts_with("dropping rows would change which row comes before which")
    );
}

#[test]
fn held_out_rows_and_prior_only_leave_out_likelihood() {
    let (text, rows) =
        ("m ~ normal(0, 1); y ~ normal(m + mean(y), 1); target += -y", "y / 1 / 2 / 6");
    let held =
        try_model(text, rows, &ModelOptions { held_out: vec![2], ..ModelOptions::default() });
    close(
        at(&held.unwrap(), &[0.0]).log_likelihood,
        normal(1.0, 3.0, 1.0) + normal(2.0, 3.0, 1.0) - 3.0,
    );

    let prior_only = ModelOptions { prior_only: true, ..ModelOptions::default() };
    assert_eq!(at(&try_model(text, rows, &prior_only).unwrap(), &[0.0]).log_likelihood, 0.0);
    let improper = try_model("m ~ flat(); y ~ normal(m, 1)", rows, &prior_only).unwrap_err();
    assert!(improper.starts_with("the prior of `m` is improper"), "{improper}");
}

#[test]
fn ordinal_arguments_may_vary_by_row() {
    let logistic = |x: f64| (1.0 + (-x).exp()).recip();
    let (first, second) = (|x: f64| logistic(-0.5 - x), |x: f64| logistic(1.0 - x));
    let likelihood = |law: &str| {
        let text = format!("cut[1:2] ~ ordered(normal(0, 2)); y ~ {law}");
        at(&model(&text, "y,x / 10,1 / 20,2 / 30,3"), &[-0.5, 1.0]).log_likelihood.exp()
    };
    let stopping =
        first(1.0) * (1.0 - first(2.0)) * second(2.0) * (1.0 - first(3.0)) * (1.0 - second(3.0));
    close(likelihood("sratio(inv_logit(cut - rep_vector(x, 2)))"), stopping);
    close(likelihood("cratio(inv_logit(rep_vector(x, 2) - cut))"), stopping);
    let cauchy = |x: f64| 0.5 + x.atan() / std::f64::consts::PI;
    let scaled = cauchy(-0.5) * (cauchy(2.0) - cauchy(-1.0)) * (1.0 - cauchy(3.0));
    close(likelihood("ordered_cauchit(0, cut * rep_vector(x, 2))"), scaled);
}

#[test]
fn counts_and_shares_of_classes_are_observed_by_row() {
    let rows = "a,b,c,n,x / 1,2,1,4,0.5 / 3,1,1,5,1 / 1,1,1,3,-1 / 2,2,4,8,2";
    let counts = [[1, 2, 1], [3, 1, 1], [1, 1, 1], [2, 2, 4]];
    let shares =
        |x: f64| [0.0, 0.3 * x, -x].map(|it| it.exp() / (1.0 + (0.3 * x).exp() + (-x).exp()));
    let likelihood = |left: &str, law: &str| {
        let text = format!(
            "Y = {left}; X = columns(x); beta[X, drop_first(Y)] ~ normal(0, 1)
             logits = append_row(0, X @ beta); Y ~ {law}"
        );
        at(&model(&text, rows), &[0.3, -1.0]).log_likelihood
    };
    let (mut multinomial, mut dirichlet) = ((12.0 * 20.0 * 6.0 * 420.0_f64).ln(), 0.0);
    for (y, p) in counts.into_iter().zip([0.5, 1.0, -1.0, 2.0].map(shares)) {
        let (y, log_gamma) = (y.map(f64::from), mixwell_numerics::special::ln_gamma);
        for k in 0..3 {
            multinomial += y[k] * p[k].ln();
            dirichlet +=
                (2.0 * p[k] - 1.0) * (y[k] / y.iter().sum::<f64>()).ln() - log_gamma(2.0 * p[k]);
        }
    }
    close(likelihood("columns(a, b, c)", "multinomial_logit(logits, n)"), multinomial);
    close(likelihood("columns(a, b, c)", "multinomial(softmax(logits), n)"), multinomial);
    close(likelihood("columns(a, b, c) / n", "dirichlet(2 * softmax(logits))"), dirichlet);
}

#[test]
fn a_multivariate_student_is_the_same_for_few_rows_and_for_many() {
    let text = "nu ~ exponential(1); columns(a, b) ~ multi_student_t(nu, [x, 1], [[4, 1], [1, 1]])";
    // With 3 degrees of freedom, a determinant of 3 and a squared distance of 7 / 3.
    let each = -(std::f64::consts::TAU * 3_f64.sqrt()).ln() - 2.5 * (16.0_f64 / 9.0).ln();
    for count in [1, 2, 5] {
        let rows = format!("a,b,x{}", " / 4,2,1".repeat(count));
        close(at(&model(text, &rows), &[3.0]).log_likelihood, count as f64 * each);
    }
}

#[test]
fn a_spline_hazard_with_even_weights_is_exponential() {
    let rows = "start,y,y2,kind / 0,0,2,2 / 1,3,0,0 / 2,5,0,1 / 0.5,9,0,0 / 1,2,8,2";
    let likelihood = |law: &str| {
        let text = format!(
            "eta ~ normal(0, 1); w = [1, 4, 4, 4, 3] / 16
             y ~ weighted(censored(truncated({law}, lower = start),
                                   right = kind == 1, between = kind == 2, upto = y2), 2)"
        );
        try_model(&text, rows, &ModelOptions::default()).map(|it| at(&it, &[0.3]).log_likelihood)
    };
    let expected = likelihood("exponential(exp(eta) / 4)").unwrap();
    close(likelihood("spline_hazard(eta, w, [0, 1, 4])").unwrap(), expected);
    for (knots, problem) in [
        ("[0, 4]", "has 2 elements, but needs 3"),
        ("[0, 4, 1]", "in increasing order"),
        ("[0, 1, 4 + eta]", "that all rows share"),
    ] {
        let error = likelihood(&format!("spline_hazard(eta, w, {knots})")).unwrap_err();
        assert!(error.contains(problem), "{error}");
    }
}

#[test]
fn many_classes_take_each_rows_own_chance() {
    let words = "abcdefghic".chars().zip([1, 2].into_iter().cycle());
    let rows = String::from_iter(words.map(|(word, doc)| format!(" / {word},{doc}")));
    let text = "s[doc] ~ flat(); base[word] = [1, 2, 3, 4, 5, 6, 7, 8, 9]
                p[row, word] = (s[doc] + base) / (9 * s[doc] + 45); word ~ categorical(p)";
    let places = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 3.0];
    let term = |(place, s): (f64, f64)| ((s + place) / (9.0 * s + 45.0)).ln();
    let expected = places.into_iter().zip([0.5, 4.0].into_iter().cycle()).map(term).sum();
    close(at(&model(text, &format!("word,doc{rows}")), &[0.5, 4.0]).log_likelihood, expected);
}
