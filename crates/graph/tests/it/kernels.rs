//! Each operation, at lengths on both sides of a pack and of a block.

use mixwell_graph::{Expr, Graph, Matrix, Plan, plain};
use mixwell_numerics::Isa;

use crate::{assert_close, check, noise, positions};

const LENGTHS: [usize; 10] = [1, 2, 7, 8, 9, 41, 255, 256, 257, 700];

/// Sums with irregular weights, so that no error in one row can hide behind another.
fn blend(x: Expr) -> Expr {
    (x * x.graph().data(noise(x.len(), 5))).sum()
}

#[test]
fn elementwise_functions() {
    let functions: [for<'g> fn(Expr<'g>, Expr<'g>) -> Expr<'g>; 18] = [
        |x, y| (x * y).exp() - x.exp_m1() / (y + 3.0),
        |x, y| (x + 2.0).ln() * (0.5 * y).ln_1p() + (9.0 * x).sin() * (7.0 * y).cos(),
        |x, y| (x.square() + 0.1).sqrt() + y.abs() * x,
        |x, y| (30.0 * x).softplus() + (5.0 * y).inv_logit(),
        |x, y| (x - y).inv_logit().ln() + (-(x * 3.0).inv_logit()).ln_1p(),
        |x, y| (8.0 * x + 9.0).ln_gamma() + (y + 1.5).digamma(),
        |x, y| x.min(y) + 2.0 * x.max(y * 0.5),
        |x, y| x.lt(y) * x + x.le(0.2) * y + x.eq(y) + x.sign(),
        |x, y| x.lt(0.0).select((-x).sqrt(), x.ln() * y),
        |x, y| x.exp().pow(y) + (x + 2.0).pow(y) + x.pow(3.0) + (y + 2.0).pow(-2.0),
        |x, y| x.graph().data(noise(x.len(), 1)).max(0.0).pow(y.at(0) + 2.0),
        |x, y| {
            (5.0 * x).student_log_cdf((2.0 * y.at(0)).exp())
                + x.student_log_cdf(x.graph().scalar(2e3))
        },
        |x, y| (3.0 * x).log_add_exp(y),
        |x, y| x.max(0.0).mul_or_zero(x.abs().ln() + y),
        |x, y| (x - x.sum() / 3.0).square() * (y * x).sum().inv_logit(),
        |x, y| (x.exp() * (y.exp() + 1.0)).ln() / x.exp() + (1.0 - y.inv_logit()).ln(),
        |x, y| x.cumulative_sum() * y,
        |x, y| {
            x.graph()
                .concat(&[y.at(0), x, y.exp()])
                .slice(1, x.len() + 1)
                .square()
                .slice(1, x.len())
        },
    ];
    for (function, len) in functions.iter().flat_map(|f| LENGTHS.map(|len| (f, len))) {
        for other in [1, len] {
            let graph = Graph::new();
            check(blend(function(graph.input(len), graph.input(other))));
        }
    }
}

#[test]
fn gathers_and_scatters() {
    for (len, bins) in LENGTHS.into_iter().flat_map(|len| [1, 3, 40].map(|bins| (len, bins))) {
        let runs = (0..len).map(|i| (i * bins / len) as u32).collect();
        let cycles = (0..len).map(|i| (i % bins) as u32).collect();
        for index in [positions(len, bins, 2), runs, cycles] {
            let graph = Graph::new();
            let (effects, rows) = (graph.input(bins), graph.input(len));
            let spread = ((effects.gather(&index) + effects.at(0)).exp() * rows).inv_logit();
            check(blend(spread.scatter(&index, bins).square()) + blend(spread));
        }
    }
}

#[test]
fn a_scatter_with_a_crowded_bin() {
    for crowded in [0, 37, 99] {
        let anywhere = positions(700, 100, 2).into_iter().zip(noise(700, 3));
        let index = Vec::from_iter(anywhere.map(|(bin, it)| if it > 0.0 { crowded } else { bin }));
        let graph = Graph::new();
        check(blend((graph.input(100).gather(&index) * graph.input(700)).inv_logit()));
    }
}

/// A direct solve for the posterior of standard shocks, whose recurrence is observed in every row.
#[test]
fn a_smoother_gives_the_determinant_and_the_mean() {
    for order in [1, 2, 5] {
        let (graph, len) = (Graph::new(), 9);
        let [spread, precision, force] = [(); 3].map(|()| graph.input(len));
        let coefficients = Vec::from_iter((0..order).map(|_| 0.5 * graph.input(len)));
        let shocks = graph.placeholder(len);
        let driven = shocks.carried(&coefficients, false).sum().driven_by(shocks).unwrap();
        let smoothed = driven.smoothed(spread, precision.exp(), force);
        let mean = (spread * smoothed.means).carried(&smoothed.coefficients, false);

        let unit = |j: u32| graph.scalar(1.0).scatter(&[j], len);
        let columns =
            Vec::from_iter((0..9).map(|j| (spread * unit(j)).carried(&driven.coefficients, false)));
        let entry = |at: usize| {
            (columns[at / len] * columns[at % len] * precision.exp()).sum()
                + f64::from(at / len == at % len)
        };
        let factor = graph.concat(&Vec::from_iter((0..len * len).map(entry))).cholesky(len);
        let pulls = graph.concat(&Vec::from_iter(columns.iter().map(|&it| (it * force).sum())));
        let best = factor.solve_transposed(factor.solve_lower(pulls, len), len);
        let diagonal = Vec::from_iter((0..9).map(|i| 10 * i));
        let pairs = [
            [smoothed.gains.ln().sum(), 2.0 * factor.gather(&diagonal).ln().sum()],
            [mean, (spread * best).carried(&driven.coefficients, false)],
        ];
        for pair in pairs {
            let found =
                mixwell_graph::plain::evaluate(&graph, &pair, &noise(graph.input_len(), 4), &[]);
            assert_close(&found[0], &found[1], 1e-10, "the smoother");
            check(blend(pair[0]));
        }
    }
}

#[test]
fn products_with_data() {
    for (len, width) in LENGTHS.into_iter().flat_map(|len| [1, 2, 15].map(|width| (len, width))) {
        let graph = Graph::new();
        let matrix = Matrix::new((0..width).map(|j| noise(len, j).into()).collect());
        let eta = graph.input(1) + graph.matvec(&matrix, graph.input(width));
        check(eta.softplus().sum() + blend(eta * graph.input(len)));
    }
}

#[test]
fn dense_linear_algebra() {
    for (n, m) in [(1, 3), (2, 1), (3, 18), (9, 1), (17, 5), (43, 1), (30, 37)] {
        let graph = Graph::new();
        let (root, rows) = (graph.input(n * n), graph.input(m * n));
        let identity: Vec<f64> = (0..n * n).map(|i| f64::from(i / n == i % n)).collect();
        let covariance = root.matmul(root.transpose(n, n), n, n, n) + graph.data(identity);
        check(blend(rows.gaussian_log_density(covariance, n)));
        check(blend(covariance.cholesky(n).matmul(rows, n, n, m)));
    }
}

#[test]
fn bivariate_normal_density_in_closed_form() {
    let graph = Graph::new();
    let density = graph.input(2).gaussian_log_density(graph.data([4.0, 1.0, 1.0, 1.0]), 2);
    let want = -0.5 * 13.0 / 3.0 - (std::f64::consts::TAU * 3f64.sqrt()).ln();
    assert_close(
        &plain::evaluate(&graph, &[density], &[1.0, 2.0], &[])[0],
        &[want],
        1e-15,
        "density",
    );
}

#[test]
fn recurrences_follow_a_loop() {
    type Rule = (
        usize,
        for<'g> fn(&[Expr<'g>], Expr<'g>, Expr<'g>) -> Expr<'g>,
        fn(&[f64], f64, f64) -> f64,
    );
    let rules: [Rule; 4] = [
        (1, |v, a, x| a * v[0] * 0.9 + x, |v, a, x| a * v[0] * 0.9 + x),
        (2, |v, a, x| 0.4 * v[0] - a * v[1] * x + 1.0, |v, a, x| 0.4 * v[0] - a * v[1] * x + 1.0),
        (1, |v, a, x| (a * v[0] + x).inv_logit(), |v, a, x| 1.0 / (1.0 + (-a * v[0] - x).exp())),
        (2, |v, a, x| 0.1 * v[0] * v[1] + a * x, |v, a, x| 0.1 * v[0] * v[1] + a * x),
    ];
    for ((order, next, step), len) in
        rules.into_iter().flat_map(|rule| [1, 3, 20, 301].map(|len| (rule, len)))
    {
        let graph = Graph::new();
        let (first, a, x) = (graph.input(1), graph.input(1), graph.input(len));
        let series = graph.recur(len, order, first, |lags| next(lags, a, x));
        check(blend(series));

        let inputs = noise(len + 2, 3);
        let mut want = vec![inputs[0]; order.min(len)];
        for t in order..len {
            want.push(step(&[want[t - 1], want[t - order]], inputs[1], inputs[2 + t]));
        }
        assert_close(&plain::evaluate(&graph, &[series], &inputs, &[])[0], &want, 1e-13, "series");
    }
}

#[test]
fn a_sum_of_tiny_softplus_terms_keeps_its_relative_accuracy() {
    let graph = Graph::new();
    let mut evaluator = Plan::new(&graph, &[graph.input(300).softplus().sum()]).evaluator();
    evaluator.run(&[-30.0; 300]);
    assert_close(&[evaluator.output(0)[0] / 300.0 / 9.3576229688397e-14], &[1.0], 1e-13, "ratio");
}

#[test]
fn a_sum_of_logarithms_survives_products_that_would_not() {
    let graph = Graph::new();
    let plan = Plan::new(&graph, &[graph.input(70).ln().sum()]);
    for isa in Isa::available() {
        let mut evaluator = plan.evaluator_on(isa);
        let mut sum = |x: &[f64]| {
            evaluator.run(x);
            evaluator.output(0)[0]
        };
        for size in [1e-300f64, 1e-37, 0.7, 1e39, 1e300] {
            assert_close(&[sum(&[size; 70])], &[70.0 * size.ln()], 1e-14, isa.name());
        }
        assert!(sum(&[-1.0; 70]).is_nan());
        assert!(
            sum(&Vec::from_iter((0..70).map(|i| if i == 9 { f64::NAN } else { 1.0 }))).is_nan()
        );
        assert_eq!(sum(&Vec::from_iter((0..70).map(f64::from))), f64::NEG_INFINITY);
    }
}

#[test]
fn an_impossible_term_leaves_the_other_its_value_and_gradient() {
    let graph = Graph::new();
    let (x, weight) = (graph.input(20), graph.input(1));
    let total = x.log_add_exp(weight.ln() + x.square()).sum();
    let mut evaluator = Plan::new(&graph, &[total, graph.gradient(total)]).evaluator();
    evaluator.run(&[&[0.5; 20][..], &[0.0]].concat());
    assert_eq!(evaluator.output(0), [10.0]);
    assert_eq!(evaluator.output(1), [&[1.0; 20][..], &[0.0]].concat());
}

#[test]
fn threads_change_no_bit() {
    let (graph, len) = (Graph::new(), 70_001);
    let eta =
        graph.input(5).gather(&positions(len, 5, 1)) + graph.input(1) * graph.data(noise(len, 2));
    let value = eta.softplus().sum();
    check(value);
    let plan = Plan::new(&graph, &[value, graph.gradient(value), eta]);
    let results = [1, 2, 3].map(|threads| {
        let mut evaluator = plan.evaluator();
        evaluator.use_threads(threads);
        evaluator.run(&noise(6, 0));
        [0, 1, 2].map(|i| evaluator.output(i).to_vec())
    });
    assert!(results[0] == results[1] && results[0] == results[2]);
}

/// A logistic likelihood of three inputs, with enough rows to be cut into segments.
fn long_sum(graph: &Graph) -> Expr<'_> {
    let matrix = Matrix::new((0..3).map(|seed| noise(70_001, seed).into()).collect());
    graph.matvec(&matrix, graph.input(3)).softplus().sum()
}

#[test]
fn points_that_share_a_pass_get_the_bits_that_each_would_alone() {
    let graph = Graph::new();
    let value = long_sum(&graph) * graph.knob(1);
    let plan = Plan::new(&graph, &[value, graph.gradient(value)]);
    let (mut together, mut alone, points) = (plan.evaluator_of(4), plan.evaluator(), noise(12, 0));
    together.use_threads(2);
    together.set_knobs(&[0.5]);
    alone.set_knobs(&[0.5]);
    together.run(&points);
    for (k, point) in points.chunks(3).enumerate() {
        alone.run(point);
        assert!(alone.outputs().eq(together.outputs().skip(2 * k).take(2)));
    }
}

#[test]
fn a_sketch_weighs_up_the_rows_that_it_visits() {
    let graph = Graph::new();
    let value = long_sum(&graph);
    let plan = Plan::new(&graph, &[value]);
    let mut sketch = plan.sketch(7_000).unwrap();
    sketch.run(&[0.0; 3]);
    assert_close(sketch.output(0), &[70_001.0 * 2f64.ln()], 1e-12, "equal rows");
    // A term has a mean of 0.75 and an sd of 0.35, so this is five standard errors.
    let point = [0.5, -0.7, 0.3];
    sketch.run(&point);
    let exact = &plain::evaluate(&graph, &[value], &point, &[])[0];
    assert_close(sketch.output(0), exact, 5.0 * 0.35 / 0.75 / 7_000f64.sqrt(), "unequal rows");
    assert!(sketch.output(0) != exact && plan.sketch(30_000).is_none());

    let rows = graph.input(1) * graph.data(noise(70_001, 0));
    assert!(Plan::new(&graph, &[rows]).sketch(7_000).is_none());
}
