//! Seeded random models. Each is refused with a message, or lowers in every way without a panic.

use mixwell_graph::{Graph, plain};
use mixwell_language::{Coordinates, Model, ModelOptions, check_syntax};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use super::{evaluate, model, table};

const ROWS: &str = "y,x,n,g,h,u / 0.5,1,1,a,1,2 / 0.25,2,0,b,2,3 / 0.75,4,1,a,2,2 / 0.1,3,1,c,1,1";
const NEW: &str = "x,n,g,h,u / 1,1,a,1,2 / 5,0,new,3,3 / ,1,c,2,1";

const PRELUDE: &str =
    "X = columns(x, u); s ~ half_normal(1); b[X] ~ normal(0, s); e[g] ~ normal(0, s)
    k[1:2] ~ dirichlet(1); v[g, 1:2] ~ normal(0, 1); z[row] ~ normal(0, 1)
    R[1:2, 1:2] ~ lkj_corr(1)\n";

/// What each capital after a `$` may become. The first few of a list end the recursion.
const GRAMMAR: [(char, &[&str]); 5] = [
    (
        'S',
        &[
            "y ~ $D",
            "y ~ $D",
            "n ~ $D",
            "g ~ $D",
            "h ~ $D",
            "$E ~ $D",
            "p ~ $D; y ~ normal(p, 1)",
            "p[$I] ~ $D; target += p",
            "p[$I, $I] ~ $D; y ~ normal(sum(p), 1)",
            "p[$I] ~ $D; y ~ normal(p[$I], 1)",
            "b[$I] ~ $D; $S",
            "v[$I, $I] ~ $D; $S",
            "m = $E; $S",
            "m[$I] = $E; target += m",
            "m = recur(first = $E, next = lag(m + $E) * $E); y ~ normal(m, s)",
            "target += $E",
            "y ~ normal($E, s)",
            "y ~ normal(sum($E), s)",
        ],
    ),
    (
        'E',
        &[
            "$A",
            "$A",
            "$A",
            "$A",
            "$A",
            "$A",
            "$A[$I]",
            "$A[$I, $I]",
            "($E + $E)",
            "($E * $E)",
            "($E @ $E)",
            "($E > $E)",
            "[$E, $E]",
            "($E)[$I]",
            "exp($E)",
            "sum($E)",
            "mean($E, over = $I)",
            "sd($E, by = $I)",
            "scale($E)",
            "max($E)",
            "median($E)",
            "softmax($E)",
            "lag($E)",
            "lag($E, first = $E)",
            "lag($E, by = $I, first = 0)",
            "cumulative_sum($E)",
            "transpose($E)",
            "diagonal($E)",
            "diag_matrix($E)",
            "add_diag($E, $E)",
            "covariance($E, $E)",
            "cholesky($E)",
            "inverse_spd($E)",
            "tcrossprod($E)",
            "append_row($E, $E)",
            "rep_vector($E, 2)",
            "columns($E, $E)",
            "gp_matern32_cov($E, $E, $E)",
            "normal_lpdf($E | $E, s)",
            "multi_normal_lpdf($E | $E, $E)",
            "categorical_lpmf($E | $E)",
            "diag_pre_multiply($E, $E)",
            "center($E, by = g)",
        ],
    ),
    (
        'A',
        &[
            "1",
            "2",
            "s",
            "s",
            "x",
            "u",
            "h",
            "X",
            "b",
            "e",
            "k",
            "v",
            "z",
            "R",
            "e[g]",
            "(1:2)",
            "levels(h)",
            "diag_matrix(x)",
            "design(g)",
        ],
    ),
    (
        'I',
        &[
            "g",
            "g",
            "h",
            "1",
            "1:2",
            "X",
            "row",
            ":",
            "\"a\"",
            "x",
            "drop_first(g)",
            "g:h",
            "levels(g)",
            "[2, 1]",
            "[\"u\"]",
            "n + 1",
            "factor(h, [2, 1, 3])",
            "$E",
        ],
    ),
    (
        'D',
        &[
            "normal($E, s)",
            "normal($E, $E)",
            "flat()",
            "uniform(0, $E)",
            "poisson($E)",
            "bernoulli_logit($E)",
            "categorical($E)",
            "categorical_logit($E)",
            "ordered_logistic($E, $E)",
            "dirichlet($E)",
            "multi_normal($E, $E)",
            "multi_normal($E, R)",
            "multi_normal($E, gp_exp_quad_cov($E, s, 1))",
            "lkj_corr($E)",
            "ordered($D)",
            "truncated($D, lower = $E)",
            "censored($D, right = $E)",
            "weighted($D, $E)",
            "mixture($E, $D, $D)",
            "mixture(k, $D)",
            "mixture(k, $E, $D)",
        ],
    ),
];

fn expand(pattern: &str, depth: usize, rng: &mut Random) -> String {
    let mut pieces = pattern.split('$');
    let mut text = pieces.next().unwrap().to_owned();
    for piece in pieces {
        let choices = GRAMMAR.iter().find(|rule| piece.starts_with(rule.0)).unwrap().1;
        let ends = depth > 1 && !piece.starts_with('A') && rng.random_range(0..6) < depth;
        let choices = if ends { &choices[..7] } else { choices };
        text += &expand(choices.choose(rng).unwrap(), depth + 1, rng);
        text += &piece[1..];
    }
    text
}

fn exercise(model: &Model, rng: &mut Random) {
    let x: Vec<f64> = (0..model.dim()).map(|_| rng.random_range(-1.0..1.0)).collect();
    let (mut draw, mut log_likelihood) = (Vec::new(), 0.0);
    for coordinates in [Coordinates::Adaptive, Coordinates::Plain] {
        let graph = Graph::new();
        let lowered = model.lower(&graph, coordinates);
        let outputs = [
            lowered.saved,
            lowered.log_likelihood,
            graph.gradient(lowered.log_prior + lowered.log_likelihood),
        ];
        let values = plain::evaluate(&graph, &outputs, &x, &vec![0.0; graph.knob_len()]);
        assert_eq!((values[0].len(), values[2].len()), (model.names().len(), x.len()));
        (draw, log_likelihood) = (values[0].clone(), values[1][0]);
    }
    assert!(
        log_likelihood.is_finite() || model.explain(&x).is_some(),
        "nothing explains {log_likelihood}"
    );
    if let Ok(prior) = model.prior() {
        assert_eq!(prior.draw(rng).len(), draw.len());
    }
    for new in [None, Some(&table(NEW)), Some(&table(ROWS))] {
        let Ok(cases) = model.cases(new) else { continue };
        let (graph, mut inputs) = (Graph::new(), Vec::new());
        cases.fill_inputs(&draw, rng, &mut inputs);
        for (line, observed) in cases.lower(&graph, 1..3).iter().zip(model.observed()) {
            let values = plain::evaluate(&graph, &[line.log_likelihood], &inputs, &[]);
            assert!(!observed.by_row || values[0].len() == 2);
        }
    }
}

#[test]
fn random_models_are_refused_or_lower() {
    let (table, mut accepted) = (table(ROWS), 0);
    let count = 4_000;
    for seed in 0..count {
        let rng = &mut Random::seed_from_u64(seed);
        let statement = expand("$S", 0, rng);
        let outcome = std::panic::catch_unwind(|| {
            let model = Model::new(
                &(PRELUDE.to_owned() + &statement),
                Some(&table),
                &ModelOptions::default(),
            );
            model
                .map(|model| exercise(&model, &mut Random::seed_from_u64(seed)))
                .map_err(|error| error.line())
        });
        match outcome {
            Ok(Ok(())) => accepted += 1,
            Ok(Err(line)) => assert!(line.is_some(), "the error for `{statement}` has no line"),
            Err(_) => panic!("`{statement}` caused a panic"),
        }
    }
    assert!(accepted > count / 20, "only {accepted} were accepted");
}

#[test]
fn damaged_text_is_refused_with_a_line_or_parses() {
    let letters: Vec<char> = "()[]`'\"“,;:~=+-*^@|#\\.e1 \n\r\0é−\u{feff}".chars().collect();
    for seed in 0..4_000 {
        let rng = &mut Random::seed_from_u64(seed);
        let mut text: Vec<char> = expand("$S; $S", 0, rng).chars().collect();
        for _ in 0..rng.random_range(1..4) {
            let start = rng.random_range(0..text.len());
            text.splice(start..start + rng.random_range(0..2), [*letters.choose(rng).unwrap()]);
        }
        let text = String::from_iter(text);
        if let Err(error) = check_syntax(&text) {
            assert!(error.line().is_some() && error.to_string().contains('^'), "{text:?}: {error}");
        }
    }
}

/// Arithmetic with only the brackets that it needs, how tightly it binds, and its value.
fn arithmetic(depth: usize, rng: &mut Random) -> (String, usize, f64) {
    let mut operand = |least: usize| match arithmetic(depth - 1, rng) {
        (text, binds, value) if binds < least => (format!("({text})"), value),
        (text, _, value) => (text, value),
    };
    if depth == 0 {
        let value = f64::from(rng.random_range(1..10));
        return (value.to_string(), 4, value);
    }
    let (sum, product, factor, atom) = (operand(0), operand(1), operand(2), operand(4));
    match rng.random_range(0..6) {
        0 => (format!("{} + {}", sum.0, product.0), 0, sum.1 + product.1),
        1 => (format!("{} - {}", sum.0, product.0), 0, sum.1 - product.1),
        2 => (format!("{} * {}", product.0, factor.0), 1, product.1 * factor.1),
        3 => (format!("{} / 4", product.0), 1, product.1 / 4.0),
        4 => (format!("-{}", factor.0), 2, -factor.1),
        _ => (format!("{}^2", atom.0), 3, atom.1 * atom.1),
    }
}

#[test]
fn arithmetic_means_what_it_does_on_paper() {
    let model = model("a ~ flat()", "");
    for seed in 0..500 {
        let (text, _, expected) = arithmetic(4, &mut Random::seed_from_u64(seed));
        assert_eq!(evaluate(&model, &text, &[0.0]), [expected], "{text}");
    }
}
