//! Differential equations, held to closed forms and published solutions.

use mixwell_language::ModelOptions;

use super::{at, evaluate, gradient_is_right, model, normal, try_model};

#[track_caller]
fn near(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    let is_near = |(a, b): (&f64, &f64)| (a - b).abs() <= 1e-5 * b.abs();
    assert!(found.iter().zip(expected).all(is_near), "{found:?} is not {expected:?}");
}

#[test]
fn an_oscillator_with_a_force_that_varies_in_time() {
    let text = "w ~ lognormal(0, 1); a ~ normal(0, 1); force = cos(t); \
                x, v = ode(at = t, start = [a, 0], rates = [v, force - w^2 * x]); y ~ normal(x, 1)";
    let model = model(text, "t,y / 3,1 / 0,0 / 1.2,1 / 3,2");
    let exact = |t: f64| t.cos() / 3.0 + (1.5 - 1.0 / 3.0) * (2.0 * t).cos();
    near(&evaluate(&model, "x", &[2.0, 1.5]), &[3.0, 0.0, 1.2, 3.0].map(exact));
    gradient_is_right(&model, &[0.7, 1.5], 1e-4);
}

#[test]
fn each_subject_has_its_own_rate_and_doses() {
    let text = "k[id] ~ lognormal(0, 1); f ~ beta(2, 2); \
                C = ode(at = t, from = -1, start = 1, rates = -k[id] * C, doses = f * dose, by = id); \
                y ~ normal(C, 1)";
    let model = model(text, "id,t,dose,y / a,0,4,1 / b,1,0,1 / a,2,0,1 / a,2,6,1 / b,-1,2,1");
    let first = (-0.5f64).exp() + 2.0;
    let later = first * (-1.0f64).exp();
    let expected = [first, 2.0 * (-4.0f64).exp(), later, later + 3.0, 2.0];
    near(&evaluate(&model, "C", &[0.5, 2.0, 0.5]), &expected);
    gradient_is_right(&model, &[-0.3, 0.4, 0.2], 1e-4);
}

#[test]
fn a_row_with_a_dose_is_never_dropped() {
    let text = "k ~ lognormal(0, 1); C = ode(at = t, start = 0, rates = -k * C, doses = dose); \
                y ~ lognormal(log(C), 1)";
    let options = ModelOptions { drop_missing: true, ..ModelOptions::default() };
    let model = try_model(text, "t,dose,y / 0,0,NA / 1,1,NA / 2,0,1", &options).unwrap();
    near(&[at(&model, &[0.5]).log_likelihood], &[normal(0.0, -0.5, 1.0)]);
    gradient_is_right(&model, &[0.0], 1e-4);
    let error = try_model(text, "t,dose,y / 0,1,1 / NA,1,1 / 2,0,1", &options).unwrap_err();
    assert!(error.contains("dropping rows"), "{error}");
}

#[test]
fn accuracy_does_not_depend_on_the_units() {
    for unit in [1e-15, 1.0, 1e15] {
        let text = format!(
            "k ~ lognormal(0, 1); C = ode(at = t, start = {unit:e}, rates = -k * C); y ~ normal(C, 1)"
        );
        let found = evaluate(&model(&text, "t,y / 0,1 / 15,1"), "C", &[1.0]);
        near(&found, &[unit, unit * (-15.0f64).exp()]);
    }
}

#[test]
fn a_state_may_leave_zero_flatly_or_by_a_jump() {
    let text = "k ~ lognormal(0, 1); a, b = ode(at = t, from = 0, start = [0, 0], \
                rates = [k * t^8, if_else(t > 0.7, k, 0)]); y ~ normal(a + b, 1)";
    let model = model(text, "t,y / 2,1");
    near(&evaluate(&model, "a", &[9.0]), &[512.0]);
    near(&evaluate(&model, "b", &[9.0]), &[11.7]);
}

/// Robertson's reactions, whose solution at 40 is in Hairer and Wanner's test set.
#[test]
fn a_stiff_system() {
    let text = "k ~ lognormal(0, 1); a, b, c = ode(at = t, from = 0, start = [1, 0, 0], \
                rates = [1e4 * b * c - k * a, k * a - 1e4 * b * c - 3e7 * b^2, 3e7 * b^2]); \
                y ~ normal(a, 0.1)";
    let model = model(text, "t,y / 40,0.5 / 400000,0");
    let found = ["a", "b", "c"].map(|state| evaluate(&model, state, &[0.04])[0]);
    near(&found, &[0.715_827_068_7, 9.185_534_764e-6, 0.284_163_745_7]);
    gradient_is_right(&model, &[0.04f64.ln()], 1e-3);
}

#[test]
fn a_solution_that_blows_up_rejects_the_point() {
    let text = "k ~ lognormal(0, 1); x = ode(at = t, start = 1, rates = k * x^2); y ~ normal(x, 1)";
    let model = model(text, "t,y / 0,1 / 1,2");
    near(&evaluate(&model, "x", &[0.5]), &[1.0, 2.0]);
    assert!(!at(&model, &[1.5]).log_likelihood.is_finite());
}

#[test]
fn mistakes_are_named() {
    for (text, expected) in [
        ("x = ode(at = t, start = 1, rates = k)", "it is not clear when `start` holds"),
        ("x = ode(at = t, from = 2, start = 1, rates = k)", "starts at 1, in row 1"),
        ("x = ode(at = t / 2, from = 0, start = 1, rates = k)", "must be a column of times"),
        ("x, v = ode(at = t, from = 0, start = 1, rates = [v, x])", "must list 2 values"),
        ("x, x = ode(at = t, from = 0, start = [1, 1], rates = [x, x])", "must be a new name"),
        ("x = ode(at = t, from = 0, start = 1, rates = lag(x))", "earlier values of a state"),
        ("x = ode(at = t, from = 0, start = 1, rates = sum([t, k]))", "uses the time"),
        ("x = ode(at = t, from = k, start = 1, rates = x)", "only data can stand here"),
        ("x = 2 * ode(at = t, from = 0, start = 1, rates = k)", "must be all that"),
        ("x, v = [1, 2]", "only a name can stand"),
    ] {
        let text = format!("k ~ normal(0, 1); {text}; y ~ normal(x, 1)");
        let error = try_model(&text, "t,y / 1,1 / 2,1", &ModelOptions::default()).unwrap_err();
        assert!(error.contains(expected), "{text}: {error}");
    }
}

/// Its states and parameters have more derivatives than one pack holds.
#[test]
fn a_long_chain_of_compartments() {
    let text = "k[1:5] ~ lognormal(0, 1); a, b, c, d, e = ode(at = t, from = 0, start = [1, 0, 0, 0, 0], \
                rates = [-k[1] * a, k[1] * a - k[2] * b, k[2] * b - k[3] * c, k[3] * c - k[4] * d, \
                k[4] * d - k[5] * e]); y ~ normal(e + b, 0.1)";
    let model = model(text, "t,y / 1,0 / 4,0.5");
    near(
        &evaluate(&model, "e", &[1.0; 5]),
        &[1.0, 4.0].map(|t: f64| t.powi(4) * (-t).exp() / 24.0),
    );
    gradient_is_right(&model, &[0.1, -0.2, 0.3, 0.0, 0.5], 1e-4);
    // With one fast rate it is stiff.
    gradient_is_right(&model, &[0.1, -0.2, 9.0, 0.0, 0.5], 1e-3);
}
