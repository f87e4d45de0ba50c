//! Classic formulas: their meaning, their gradients, their errors, and that no text causes a panic.

use std::f64::consts::{PI, TAU};

use mixwell_classic::*;
use mixwell_graph::{Graph, Plan};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

fn value(text: &str) -> Result<f64, ClassicError> {
    let mut constants = Vec::new();
    for definition in ["a=3", "b=a-1", "b2=0.25"] {
        define(&mut constants, definition)?;
    }
    Formula::parse(text)?.evaluate(&constants)
}

fn model(prior: Option<&str>, energy: &str) -> Result<ClassicModel, ClassicError> {
    ClassicModel::new(Definition {
        prior: prior.map(String::from),
        energy: energy.into(),
        ..Definition::default()
    })
}

/// The energy, then its gradient.
fn evaluate(model: &ClassicModel, cases: &Cases, products: Products, x: &[f64]) -> Vec<f64> {
    let graph = Graph::new();
    let energy = graph.reduce(&[model.lower(&graph, cases, products).total()])[0];
    let mut evaluator = Plan::new(&graph, &[energy, graph.gradient(energy)]).evaluator();
    evaluator.run(x);
    [evaluator.output(0), evaluator.output(1)].concat()
}

#[test]
fn formulas_mean_what_they_do_in_fbm() {
    for (text, expected) in [
        ("-a^2 + 12/b/a - 1", -8.0),
        ("1/2a", 1.5),
        ("b2 + b 2 + 2b", 8.25),
        ("a[b+1]{b}(2)", 36.0),
        ("Cos a^2", 3.0_f64.cos().powi(2)),
        ("LogLog 9 + 2Pi", 9.0_f64.ln().ln() + TAU),
        ("2Exp(1) + 2E1 + .5E-1", 2.0 * 1.0_f64.exp() + 20.05),
        ("Sinh 1E-9 + Tanh(-2E-9)", -1e-9),
        ("Tanh 900 + Tanh(-0.4) + Cosh 2", 1.0 - 0.4_f64.tanh() + 2.0_f64.cosh()),
        ("Frac(-b2) + Frac(-a) + Theta 0 + Delta b + Sign(-a)", 0.75),
        ("1 + (a-3)Log(a-3) + (a-3)/(b-2)", 1.0),
        ("LogSumExp(1000, 1000, Log 0) - 1000", 2.0_f64.ln()),
        ("LGamma 0.5", PI.sqrt().ln()),
        ("a ~ Normal(1, 8)", (TAU * 8.0).ln() / 2.0 + 0.25),
        ("ExpGamma(Log 2, a, 4)", -(64.0 * 8.0 * (-8.0_f64).exp() / 2.0).ln()),
        ("ExpGamma2(Log 2, 6, 0.75) / ExpGamma(Log 2, 3, 4)", 1.0),
        ("a ~ Bernoulli(b2) + Bernoulli(0, b2)", -(0.25_f64 * 0.75).ln()),
    ] {
        let found = value(text).unwrap();
        assert!(
            (found - expected).abs() <= 1e-12 * expected.abs(),
            "{text} is {found}, not {expected}"
        );
    }
}

#[test]
fn errors_point_at_the_place_and_say_what_to_write() {
    assert_eq!(
        value("1 + 2*-a").unwrap_err().to_string(),
        "a sign here needs brackets, as in 2*(-3)\n1 | 1 + 2*-a\n  |       ^"
    );
    for (text, words) in [
        ("a^0.5", "positive whole number"),
        ("a^2^2", "power of a power"),
        ("[a)", "expected `]`"),
        ("a12", "at most one digit"),
        ("1,5", "decimal mark"),
        ("2e3", "written with `E`"),
        ("exp(a)", "start with a capital"),
        ("Bessel(a)", "external programs"),
        ("a ~ Poisson(2)", "external programs"),
        ("a ~ Normal(0)", "(mean, variance)"),
    ] {
        let error = value(text).unwrap_err().to_string();
        assert!(error.contains(words), "{text}: {error}");
    }
    assert!(model(None, "x + c").unwrap_err().to_string().contains("start with u to z"));
    assert!(model(Some("x t"), "x").unwrap_err().to_string().contains("only a likelihood"));
}

#[test]
fn size_and_nesting_are_limited_and_the_limits_can_be_reached() {
    let nested = |depth| format!("{}x{}", "Abs(1+".repeat(depth), ")".repeat(depth));
    let long = "+x Exp(y)".repeat(MAX_FORMULA_LEN / 9);
    for text in [nested(MAX_FORMULA_DEPTH / 2 - 1), long] {
        let model = model(None, &text).unwrap();
        let x = vec![1.0; model.state().len()];
        assert!(evaluate(&model, &Cases::default(), Products::Fast, &x)[0] >= 50.0);
    }
    assert!(value(&nested(10_000)).unwrap_err().to_string().contains("nest at most"));
    assert!(value(&"+1".repeat(MAX_FORMULA_LEN)).unwrap_err().to_string().contains("bytes"));
}

#[test]
fn a_likelihood_and_its_gradient_match_the_sum_over_cases() {
    let inputs: Vec<f64> = (0..41).map(|row| f64::from(row) / 10.0 - 2.0).collect();
    let targets: Vec<f64> = (0..41).map(|row| f64::from(row % 3 == 0)).collect();
    let cases = Cases {
        rows: 41,
        inputs: vec![inputs.clone().into()],
        targets: vec![targets.clone().into()],
    };
    for likelihood in [
        "t ~ Normal(u + w i, Exp(-u))",
        "t0 ~ Bernoulli(1/(1+Exp(-u-w i0)))",
        "t ~ Bernoulli(Exp(u+w i)/[Exp(u+w i)+1])",
        "t ~ Bernoulli((1+Tanh(u+w i))/2)",
        "Log(1+Exp(u i)) - t w + Sin(w i)Cos u + Tan(u/9) + Abs(t-u)^3",
        "-LogSumExp(-Normal(t,u,1), w - Normal(t,i,2)) + ExpGamma2(t, 3+u, Cosh w)",
        "u w",
    ] {
        let with_data = model(Some("u^2 + Sinh w"), &format!("{likelihood} + 0t")).unwrap();
        let energy = |u: f64, w: f64| {
            let case = |(&i, &t)| {
                let named = [("u", u), ("w", w), ("i", i), ("i0", i), ("t", t), ("t0", t)];
                let constants = named.map(|(name, value)| (Name::parse(name).unwrap(), value));
                Formula::parse(likelihood).unwrap().evaluate(&constants).unwrap()
            };
            u * u + w.sinh() + inputs.iter().zip(&targets).map(case).sum::<f64>()
        };
        let (u, w, h) = (0.3, -0.7, 1e-5);
        let slopes = [energy(u + h, w) - energy(u - h, w), energy(u, w + h) - energy(u, w - h)]
            .map(|d| d / (2.0 * h));
        for products in [Products::Fast, Products::Exact] {
            let found = evaluate(&with_data, &cases, products, &[u, w]);
            for (found, expected) in found.iter().zip([energy(u, w), slopes[0], slopes[1]]) {
                assert!(
                    (found - expected).abs() < 1e-7 * expected.abs(),
                    "{likelihood}: {found}, not {expected}"
                );
            }
        }
    }
}

#[test]
fn a_zero_factor_hides_what_follows_but_not_its_own_slope() {
    let model = model(None, "x y + Theta(y)Sqrt(y)").unwrap();
    assert_eq!(
        evaluate(&model, &Cases::default(), Products::Exact, &[0.0, -2.0]),
        [0.0, -2.0, 0.0]
    );
}

#[test]
fn a_prior_is_drawn_from_term_by_term() {
    let prior = |text| model(Some(text), "0").unwrap().hottest_generator();
    let mut generator =
        prior("v~ExpGamma(0.01,0.5) + x~Normal(1,4) + w~Normal(x,Exp(v)) + u~Bernoulli(0.2)")
            .unwrap();
    let (mut rng, mut x, mut sums) = (Xoshiro256PlusPlus::seed_from_u64(1), [0.0; 4], [0.0; 4]);
    const DRAWS: f64 = 40_000.0;
    for _ in 0..DRAWS as usize {
        generator.draw(&mut x, &mut rng).unwrap();
        let figures = [x[0], x[1], x[2], (x[3] - 1.0).powi(2)];
        sums.iter_mut().zip(figures).for_each(|(sum, figure)| *sum += figure / DRAWS);
    }
    // The mean of v is digamma(0.01) + ln 2.
    for (found, (mean, sd)) in
        sums.iter().zip([(0.2, 0.4), (-99.868, 100.0), (1.0, 2.01), (4.0, 5.66)])
    {
        assert!((found - mean).abs() < 4.0 * sd / DRAWS.sqrt(), "{found} is not {mean}");
    }
    for (text, words) in [
        ("x^2", "not of the form"),
        ("x~Normal(y,1) + y~Normal(0,1)", "`y` is used before"),
        ("x~Normal(0,1) + x~Normal(0,1)", "given already"),
    ] {
        assert!(prior(text).err().unwrap().to_string().contains(words), "{text}");
    }
}

#[test]
fn random_text_is_refused_or_lowered_and_fast_products_agree_with_exact() {
    let pieces = [
        "x",
        "y",
        "x",
        "y",
        "0",
        "1",
        "2.5",
        "+",
        "-",
        "/",
        "*",
        "^2",
        "(x-1)",
        "(y+x)",
        "(",
        ")",
        " ",
        "Log",
        "Exp",
        "Sqrt",
        "Theta",
        "Tanh",
        "(1+Exp x)",
        "~Normal(y,2)",
        "LogSumExp(x,",
        ",",
        "E",
        ".",
        "é",
        "Pi",
    ];
    let (mut rng, mut lowered) = (Xoshiro256PlusPlus::seed_from_u64(2), 0);
    for _ in 0..10_000 {
        let length = rng.random_range(1..9);
        let text: String = (0..length).map(|_| *pieces.choose(&mut rng).unwrap()).collect();
        let Ok(model) = model(None, &format!("x+y+{text}")) else { continue };
        let x: Vec<f64> = model.state().iter().map(|_| rng.random_range(0.1..2.0)).collect();
        let [fast, exact] = [Products::Fast, Products::Exact]
            .map(|p| evaluate(&model, &Cases::default(), p, &x)[0]);
        assert!(
            !fast.is_finite() || (fast - exact).abs() <= 1e-9 * (1.0 + exact.abs()),
            "{text}: {fast}, {exact}"
        );
        lowered += 1;
    }
    assert!(lowered > 500);
}
