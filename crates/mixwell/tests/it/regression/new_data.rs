//! New rows are coded as the fitted rows were, whatever else comes with them.

use super::*;

const GROUPS: &str = "g,y / 1,0.2 / 1,-0.1 / 1,0.4 / 2,3.1 / 2,2.6 / 2,3.3 / 10,-2.2 / 10,-1.5 / 10,-1.9 / \
    100,5.8 / 100,6.4 / 100,6.1";

#[test]
fn a_rows_expected_value_does_not_depend_on_the_others() {
    let table = csv("f,x,y / a,1,1.1 / a,2,1.9 / b,1,3.2 / b,3,4.9 / c,2,7.1 / c,4,8.7 / c,3,8.2");
    let fit = fit("y ~ f + x", &table);
    let all = numbers(&predict(&fit, "f,x / a,1 / b,2 / c,3"), "mean");
    for fit in [&reloaded(&fit), &fit] {
        assert_near(numbers(&predict(fit, "f,x / c,3"), "mean")[0], all[2], 1e-12);
        let shuffled = numbers(&predict(fit, "other,x,f / u,3,c / v,1,a / w,2,b"), "mean");
        (0..3).for_each(|row| assert_near(shuffled[(row + 1) % 3], all[row], 1e-12));
    }
}

#[test]
fn summaries_of_a_column_are_those_of_the_fitted_rows() {
    let table = csv("x,y / 1,1.2 / 2,1.9 / 3,3.3 / 4,3.8 / 5,5.1");
    let text =
        "intercept ~ normal(0, 9); b ~ normal(0, 9); y ~ normal(intercept + b * (x - mean(x)), 1)";
    for (fit, slope, coded) in [
        (fit("y ~ scale(x)", &table), "b[scale(x)]", 4.42719),
        (fit("y ~ poly(x, 1)", &table), "b[poly(x, 1)1]", 7.0 / 10f64.sqrt()),
        (sample(text, &table), "b", 7.0),
    ] {
        let predicted = numbers(&predict(&reloaded(&fit), "x / 10"), "mean")[0];
        assert_near(
            (predicted - summary(&fit, "intercept").mean) / summary(&fit, slope).mean,
            coded,
            1e-5,
        );
    }
}

#[test]
fn rows_of_one_new_group_share_a_fresh_effect() {
    let fit = fit("y ~ (1 | g)", &csv(GROUPS));
    let new = csv("g / new1 / new1 / new2");
    let expected = Predictor::new(&fit, Some(&new)).expected(None).unwrap();
    assert_eq!(expected[0], expected[1]);
    // Less the intercept and over the groups' spread, they are independent standard normals.
    let (intercept, sd) = (draws(&fit, "intercept"), draws(&fit, "sd_g"));
    let standard = |row: usize, draw: usize| (expected[row][draw] - intercept[draw]) / sd[draw];
    let moment = |a, b| {
        (0..sd.len()).map(|draw| standard(a, draw) * standard(b, draw)).sum::<f64>()
            / sd.len() as f64
    };
    let error = (sd.len() as f64).sqrt().recip();
    assert_near(moment(0, 0), 1.0, 6.0 * error);
    assert_near(moment(2, 2), 1.0, 6.0 * error);
    assert_near(moment(0, 2), 0.0, 4.0 * error);
}

#[test]
fn thousands_of_new_groups_get_effects_too() {
    let fit = fit("y ~ (1 | g)", &csv(GROUPS));
    let new = generated(["g"], 2_200, |row, _| [1000.0 + row as f64]);
    let many = numbers(&Predictor::new(&fit, Some(&new)).predict().unwrap(), "q95");
    let one = numbers(&predict(&fit, "g / 1000"), "q95")[0];
    assert_near(mixwell_stats::mean(&many), one, 4.0 * mixwell_stats::sd(&many));
}

#[test]
fn an_unseen_level_of_a_fixed_factor_is_an_error() {
    let fit = fit("y ~ factor(g)", &csv(GROUPS));
    let refused = Predictor::new(&fit, Some(&csv("g / 2 / 7"))).predict();
    assert_refused(refused, &["row 2", "column `g`", "`1`, `2`, `10`, `100`"]);
}

#[test]
fn an_offset_comes_from_the_new_rows() {
    let fit =
        fit_with("y ~ offset(log(t))", &csv("t,y / 1,2 / 2,5 / 4,7"), &choices("poisson", &[]));
    let mean = numbers(&predict(&fit, "t / 1 / 100"), "mean");
    assert_near(mean[1] / mean[0], 100.0, 1e-9);
}

#[test]
fn a_blank_predictor_gives_a_missing_line() {
    let table = csv("x,z,y / 1,0,1.2 / 2,1,1.9 / ,1,9 / 3,0,3.3 / 4,1,3.8 / 5,1,5.1");
    let fit = fit_with("y ~ x + z", &table, &Choices { drop_missing: true, ..Choices::default() });
    let missing = |frame: Frame| {
        numbers(&frame, "pred_q5").iter().map(|value| value.is_nan()).collect::<Vec<_>>()
    };
    assert_eq!(missing(predict(&fit, "x,z / 1,1 / ,0 / 2,0")), [false, true, false]);
    assert_eq!(
        missing(Predictor::new(&fit, None).predict().unwrap()),
        [false, false, true, false, false, false]
    );
}

#[test]
fn groups_are_matched_by_label() {
    let fitted = fit("y ~ (1 | g)", &csv(GROUPS));
    assert_eq!(fitted.variable("u_g").unwrap().0.dimensions[0].labels, ["1", "2", "10", "100"]);
    let ten = summary(&fitted, "intercept").mean + summary(&fitted, "u_g[10]").mean;
    for new in ["g / 10", "g / \"10\"", "g / 10.0", "g / 10 / other / another"] {
        assert_near(numbers(&predict(&fitted, new), "mean")[0], ten, 1e-9);
    }
    let long =
        GROUPS.replace("/ 100,", "/ 9007199254740993,").replace("/ 10,", "/ 9007199254740992,");
    let mean = numbers(
        &predict(&fit("y ~ (1 | g)", &csv(&long)), "g / 9007199254740993 / 9007199254740992"),
        "mean",
    );
    assert!(mean[0] > 5.0 && mean[1] < -1.0, "{mean:?}");
}
