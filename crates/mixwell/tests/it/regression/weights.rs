//! Weights are frequencies: a table with them scores as the table with its rows repeated.

use mixwell::Warning;
use mixwell::prediction::{Loo, Refit, compare};

use super::comparison::log_normal;
use super::*;

/// A table of `x`, `y` and `w`, and the same with each row `w` times and a weight of 1.
fn both(rows: &[[f64; 3]]) -> [Table; 2] {
    let long = rows.iter().flat_map(|&[x, y, w]| vec![[x, y, 1.0]; w as usize]).collect();
    [rows.to_vec(), long].map(|rows| generated(["x", "y", "w"], rows.len(), |row, _| rows[row]))
}

#[test]
fn scores_are_those_of_the_expanded_table() {
    let classes = [[0., 0., 45.], [0., 1., 5.], [1., 0., 10.], [1., 1., 40.], [1., 0., 0.]];
    let numbers = [[0., 0.3, 9.], [1., 0.8, 1.], [2., 2.9, 14.], [3., 2.6, 6.], [4., 90., 0.]];
    for (rows, law) in [(classes, "bernoulli_logit(a + b * x)"), (numbers, "normal(a + b * x, 1)")]
    {
        let text = format!("a ~ normal(0, 3); b ~ normal(0, 3); y ~ weighted({law}, w)");
        let [short, long] = both(&rows).map(|table| sample(&text, &table));
        // With the same draws, the figures differ by rounding alone.
        let chains = short.chains().into_iter().cloned().collect();
        let long = Fit::from_draws(long.specification().clone(), long.table().cloned(), chains);
        let [ours, theirs] =
            [&short, &long].map(|fit| Predictor::new(fit, None).evaluate().unwrap().table(true));
        for column in ["in_sample", "loo"] {
            let pairs = numbers_by_measure(&ours, column)
                .into_iter()
                .zip(numbers_by_measure(&theirs, column));
            for ((name, ours), (_, theirs)) in pairs {
                assert!(
                    (ours - theirs).abs() < 1e-8 || (ours.is_nan() && theirs.is_nan()),
                    "{name}: {ours}, {theirs}"
                );
            }
        }
        let [ours, theirs] = [&short, &long].map(|fit| Loo::new(fit).unwrap());
        assert_near(ours.total().0, theirs.total().0, 1e-8);
        assert_near(ours.total().1, theirs.total().1, 1e-8);
        assert_near(ours.p_loo(), theirs.p_loo(), 1e-8);
    }
}

fn numbers_by_measure(table: &Frame, column: &str) -> Vec<(String, f64)> {
    texts(table, "measure").into_iter().zip(numbers(table, column)).collect()
}

#[test]
fn one_case_is_left_out_or_the_whole_of_a_lighter_row() {
    let rows = [[40., 0., 2.], [1., 9., 3.], [2., 17., 0.5], [-1., -7.5, 1.], [30., 9., 0.25]];
    let table = generated(["x", "y", "w"], 5, |row, _| rows[row]);
    let fit = sample("b ~ normal(0, 10); y ~ weighted(normal(b * x, 1), w)", &table);
    let exact = |row: usize, counted: &dyn Fn(usize) -> f64| {
        let sum = |j: usize| (0..5).map(|it| counted(it) * rows[it][0] * rows[it][j]).sum::<f64>();
        let ([x, y, _], precision) = (rows[row], 0.01 + sum(0));
        log_normal(y, x * sum(1) / precision, 1.0 + x * x / precision)
    };
    let scored = |refit| compare(&[("own", &fit)], refit).unwrap().runs()[0].1.clone();
    let loo = scored(Refit::Unreliable);
    let mut refitted = loo.clone();
    let fold = mixwell::prediction::Fold { rows: vec![0], ..Default::default() };
    refitted.absorb(&fold.score(&fit).unwrap());
    for (loo, row) in (1..5).map(|row| (&loo, row)).chain([(&refitted, 0)]) {
        let elpd = exact(row, &|it| (rows[it][2] - f64::from(it == row)).max(0.0));
        assert_near(loo.elpd[row], elpd, 4.0 * loo.mcse[row] / rows[row][2].min(1.0) + 0.1);
    }
    let loo = scored(Refit::Groups("x"));
    for row in 0..5 {
        let elpd = exact(row, &|it| rows[it][2] * f64::from(it != row));
        assert_near(loo.elpd[row], elpd, 4.0 * loo.mcse[row] + 1e-3);
    }
    // Two folds take one each of the first row's two cases, and two and one of the second's three.
    let (folds, loo) = (loo.folds(Refit::All(2)), scored(Refit::All(2)));
    let share = |fold: &mixwell::prediction::Fold, row: usize| {
        fold.rows.iter().position(|&it| it as usize == row).map_or(0.0, |at| fold.shares[at])
    };
    assert!(folds.iter().all(|fold| share(fold, 0) == 0.5 && share(fold, 1) < 0.7));
    for row in 0..5 {
        let own = |fold| share(fold, row) * exact(row, &|it| rows[it][2] * (1.0 - share(fold, it)));
        assert_near(loo.elpd[row], folds.iter().map(own).sum(), 4.0 * loo.mcse[row] + 1e-3);
    }
}

#[test]
fn a_density_is_not_ranked_against_a_probability_in_silence() {
    let table = csv("y / 0 / 1 / 3 / 2 / 0 / 4 / 1 / 2");
    let [normal, student, poisson] = ["normal(m, 1)", "student_t(5, m, 1)", "poisson(m)"]
        .map(|law| sample(&format!("m ~ gamma(2, 1); y ~ {law}"), &table));
    let warnings =
        |other| compare(&[("a", &normal), ("b", other)], Refit::Never).unwrap().warnings();
    assert_eq!(warnings(&student), []);
    let (density, probability) = ("a".into(), "b".into());
    assert_eq!(warnings(&poisson), [Warning::DensityAgainstProbability { density, probability }]);
}
