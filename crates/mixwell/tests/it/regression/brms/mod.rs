//! brms's formulas mean what its manual says. Each test works a row out by hand from one draw.

mod curves;
mod families;
mod groups;
mod priors;
mod responses;
mod series;
mod unknowns;

use std::f64::consts::{PI, TAU};

use mixwell::prediction::{Refit, compare};

use super::*;

const ROWS: usize = 48;

fn table() -> Table {
    let names = ["x", "z", "g", "h", "t", "y", "v", "k", "p", "o", "w"];
    let table = generated(names, ROWS, |row, rng| {
        let (x, z, g) = (normal(rng), normal(rng), (row % 4) as f64);
        let (y, v) = (x + g / 2.0 + normal(rng), (z / 2.0 + normal(rng) / 2.0).exp());
        let (k, p) = (
            (3.0 * v).floor() * f64::from(row % 3 > 0),
            [0.0, 1.0, v / (1.0 + v)][(row % 7).min(2)],
        );
        [
            x,
            z,
            g,
            (row / 3 % 4) as f64,
            (ROWS - row) as f64,
            y,
            v,
            k,
            p,
            (y.round().clamp(0.0, 2.0) + 1.0),
            if row % 6 == 1 { f64::NAN } else { x },
        ]
    });
    let cell = |j: usize| Vec::from_iter((0..4).map(|i: usize| f64::from(i.abs_diff(j) == 1)));
    let square = |add: f64| {
        let column = |j: usize| {
            Column::from_numbers(
                j.to_string(),
                Vec::from_iter(
                    cell(j).iter().enumerate().map(|(i, it)| it + add * f64::from(i == j)),
                ),
            )
        };
        let labels = Column::from_text("area", ["0", "1", "2", "3"]);
        Table::from_columns([labels].into_iter().chain((0..4).map(column)).collect()).unwrap()
    };
    table.with_companion("W", square(0.0)).unwrap().with_companion("A", square(2.0)).unwrap()
}

/// A short run, which has been saved and opened again.
struct Run(Fit);

#[track_caller]
fn run(formula: &str, family: &str, priors: &[&str]) -> Run {
    let short = Options { chains: 1, draws: Some(30), warmup: Some(30), ..options() };
    let run = || {
        Regression::new(formula, &table(), &choices(family, priors))?.sampler(short.clone())?.run()
    };
    Run(reloaded(&run().unwrap_or_else(|error| panic!("{formula}: {error}"))))
}

fn cell(name: &str, row: usize) -> f64 {
    table().column(name).unwrap().numbers().unwrap()[row]
}

fn inv_logit(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

fn log_normal(y: f64, mu: f64, sigma: f64) -> f64 {
    -0.5 * ((y - mu) / sigma).powi(2) - sigma.ln() - 0.5 * TAU.ln()
}

impl Run {
    #[track_caller]
    fn at(&self, name: &str) -> f64 {
        assert!(self.0.names().iter().any(|it| it == name), "no {name} in {:?}", self.0.names());
        draws(&self.0, name)[0]
    }

    /// The line in `x` of the parameter whose names end in `suffix`.
    #[track_caller]
    fn line(&self, suffix: &str, row: usize) -> f64 {
        self.at(&format!("intercept{suffix}")) + self.at(&format!("b{suffix}[x]")) * cell("x", row)
    }

    #[track_caller]
    fn has_mean(&self, response: Option<&str>, row: usize, wanted: f64) {
        assert_near(
            Predictor::new(&self.0, None).response(response).expected(None).unwrap()[row][0],
            wanted,
            1e-9,
        );
    }

    #[track_caller]
    fn has_log_likelihood(&self, row: usize, wanted: f64) {
        assert_near(Predictor::new(&self.0, None).log_likelihood().unwrap()[row][0], wanted, 1e-9);
    }
}

/// The log density of `y` under a normal about zero, by eliminating one element at a time.
fn log_multi_normal(mut y: Vec<f64>, covariance: impl Fn(usize, usize) -> f64) -> f64 {
    let size = y.len();
    let mut matrix =
        Vec::from_iter((0..size).map(|i| Vec::from_iter((0..size).map(|j| covariance(i, j)))));
    let mut total = 0.0;
    for k in 0..size {
        let pivot = matrix[k].clone();
        total += log_normal(y[k], 0.0, pivot[k].sqrt());
        for i in k + 1..size {
            let share = matrix[i][k] / pivot[k];
            y[i] -= share * y[k];
            matrix[i].iter_mut().zip(&pivot).for_each(|(own, it)| *own -= share * it);
        }
    }
    total
}

#[test]
fn everything_after_the_fit_works_for_each_kind() {
    let new = csv("x,z,g,h,t,v,w / 0.3,0.1,1,9,1,1,NA / 0.1,0.2,2,0,2,2,0.5");
    for (formula, family) in [
        ("y ~ s(x, by = factor(g), k = 4) + (z | h)", ""),
        ("y ~ s(x, h, bs = 'fs', k = 4) + s(z, by = v, bs = 'cr', k = 4)", ""),
        ("y ~ t2(x, z, k = 3) + s(t, bs = 'cc', k = 5)", ""),
        ("y ~ gp(x, z, k = 3, iso = FALSE) + gp(t, by = factor(g), k = 4)", ""),
        ("y ~ gp(x)", ""),
        ("y ~ gp(x, by = factor(g), k = 3, cmc = FALSE)", ""),
        ("log1p(k) ~ x + ar(t, h)", ""),
        ("y ~ me(x, v) + mo(g)", ""),
        ("bf(y ~ mi(w)) + bf(w | mi() ~ z) + set_rescor(FALSE)", ""),
        ("y ~ x + ar(t, h, p = 2)", "student"),
        ("y ~ (1 | mm(g, h)) + (x | gr(g, by = factor(g > 1)))", ""),
        ("y ~ car(W, g, 'icar')", ""),
        ("mvbind(y, v) ~ x + (1 | p | h)", "student"),
        ("v | cens(g == 0) ~ x", "cox"),
        ("y ~ x + cosy(t, h)", "student"),
        ("y ~ x + unstr(g, ceiling(t / 3))", ""),
        ("k ~ x + unstr(g, ceiling(t / 3))", "poisson"),
        ("k ~ x + cosy(gr = h)", "poisson"),
        ("v | dec(g > 1) ~ x", "wiener"),
        ("factor(o) ~ s(x, k = 4) + factor(g) * z", ""),
        ("o ~ cs(factor(g)) + x", "acat(probit)"),
        ("o ~ x", "cumulative(threshold = 'equidistant')"),
        ("k ~ x", "mixture(poisson, negbinomial)"),
        ("y ~ mo(g) + (mo(g) | h)", ""),
        ("y ~ me(x, v) * me(z, 0.3)", ""),
        ("y ~ me(h, 0.2, gr = h) + me(h^2, 0.3, gr = h)", ""),
        ("k ~ x + arma(t, h, cov = TRUE)", "poisson"),
        ("y ~ (mmc(x, z) | mm(g, h))", ""),
        ("o ~ x + (cs(x) | h)", "acat"),
        ("o | thres(2, gr = g) ~ x", "cumulative"),
        ("v | bhaz(gr = g) ~ x", "cox"),
        ("factor(o) ~ gp(x, k = 4) + (1 | p | h)", ""),
        ("mvbind(y, v) | se(t / 50, sigma = TRUE) ~ x + z", "student"),
    ] {
        let Run(fit) = run(formula, family, &[]);
        let all = || {
            let predicted = Predictor::new(&fit, Some(&new)).predict()?;
            Predictor::new(&fit, None).evaluate_each()?;
            Predictor::new(&fit, None).draws(Some(1)).simulator()?.table(0)?;
            Ok::<_, mixwell::Error>((predicted, compare(&[("run", &fit)], Refit::Never)?))
        };
        let (predicted, comparison) = all().unwrap_or_else(|error| panic!("{formula}: {error}"));
        let last = &predicted.columns().last().unwrap().0;
        assert!(numbers(&predicted, last).iter().all(|it| it.is_finite()), "{formula}");
        assert!(comparison.runs()[0].1.total().0.is_finite(), "{formula}");
    }
}

#[test]
fn what_is_lacking_is_named() {
    for (formula, family, what) in [
        ("y ~ sar(W)", "", "`sar()`"),
        ("y ~ (gp(x) | h)", "", "`gp()` in a group term"),
        ("y ~ s(x, bs = 'ad')", "", "the basis \"ad\""),
        ("y ~ s(x, id = 1)", "", "`id` in a smooth"),
        ("o | thres(gr = y > 1) ~ x", "cumulative", "different numbers of thresholds"),
        ("v | index(t) ~ x", "", "`index()`"),
        ("k | trunc(ub = 99) ~ x", "hurdle_gamma", "truncation in the hurdle_gamma family"),
        ("k ~ x", "com_poisson", "the com_poisson family"),
        ("bf(y ~ mi(w)) + bf(w | mi() ~ x)", "", "correlated residuals together with `mi()`"),
    ] {
        assert_refused(
            Regression::new(formula, &table(), &choices(family, &[])),
            &[what, "--show-model"],
        );
    }
}
