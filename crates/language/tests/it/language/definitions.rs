//! Functions that a model defines.

use mixwell_graph::Graph;
use mixwell_language::syntax::{Listing, parse};

use super::{at, close, evaluate, model, normal, try_model};

const ROWS: &str = "y,x,g / 1,2,a / 4,NA,b";

#[test]
fn a_call_stands_for_the_body() {
    let text = "def hill(x, top, half) = top * x / (half + x); def noise(m) = normal(m, 2)
        def known(column) = fill_blanks(column, 6)
        b ~ noise(0); y ~ noise(hill(half = 1 + 1, known(x), b))";
    let model = model(text, ROWS);
    close(at(&model, &[4.0]).log_likelihood, normal(1.0, 2.0, 2.0) + normal(4.0, 3.0, 2.0));
    assert_eq!(evaluate(&model, "hill(3, b, 1)", &[4.0]), [3.0]);
    let error = model.lower_expression(&Graph::new(), "noise(b)").unwrap_err().to_string();
    assert!(error.contains("1 | noise(b)"), "{error}");

    let mut listing = Listing::default();
    listing.statement(&parse(text).unwrap()[0]);
    assert!(listing.text().starts_with("def hill(x, top, half) = top * x / (half + x)"));
}

#[test]
fn an_argument_does_not_capture_a_name_of_another_body() {
    let model = model(
        "a ~ flat(); def f(x) = a * x; def g(a) = f(2) + a; def exp(x) = -x; y ~ normal(a, 1)",
        ROWS,
    );
    assert_eq!(evaluate(&model, "exp(g(100))", &[3.0]), [-106.0]);
}

#[test]
fn a_function_cannot_recur_or_explode() {
    let nested = |body: &str| {
        let line =
            |i: usize| format!("def f{}(v) = {}\n", i + 1, body.replace('#', &format!("f{i}")));
        format!(
            "def f0(v) = v + 1\n{}y ~ normal(f200(b), 1)",
            (0..200).map(line).collect::<String>()
        )
    };
    for (text, problem) in [
        ("def f(v) = f(v - 1)".into(), "cannot call itself"),
        (
            "def f(v) = h(v); def h(v) = f(v); y ~ normal(h(b), 1)".into(),
            "no function is called `h`",
        ),
        ("def f(v, v) = v".into(), "a name of its own"),
        ("def f(v) = I(v^2)".into(), "`v` is an argument"),
        ("def f(v) = v; y ~ normal(f(b, 1), 1)".into(), "takes 1 argument, not 2"),
        ("def f(u, v) = u * v; y ~ normal(f([b, b], [1, 2, 3]), 1)".into(), "varies over"),
        ("f(v) = v".into(), "write `def name(a, b) = …`"),
        (nested("#(#(v))"), "too large"),
        (nested("#(v + v)"), "too large"),
    ] {
        let error =
            try_model(&format!("b ~ flat(); {text}"), ROWS, &Default::default()).unwrap_err();
        assert!(error.contains(problem), "{error}");
    }
}
