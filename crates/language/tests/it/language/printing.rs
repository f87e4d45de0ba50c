//! Whatever tree is printed, the parser gives it back.

use mixwell_language::design::Node;
use mixwell_language::syntax::{Form, Listing, Operator, Span, Statement, Syntax, parse};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Rng;

const WORDS: &[&str] = &[
    "x",
    "e1",
    "größe.2",
    "and",
    "not",
    "param",
    "local",
    "target",
    "edition",
    "I",
    "design",
    "a `b`",
    "2nd",
    "#\n\"\\",
];
const NUMBERS: &[f64] = &[0.0, 1.0, 0.1, 1e-7, 1.5e300, 123_456_789.125, -2.0];
const R: &[&str] = &["-x^2 %% 3", "f %in% c(\"a)\", '#') & !`b c`", "0 + splines::ns(x, df = 3):g"];

fn tree(rng: &mut Rng, depth: usize) -> Syntax {
    use Operator::*;
    let word = *WORDS.choose(rng).unwrap();
    let r = Node::parse(R.choose(rng).unwrap(), 0).unwrap();
    let (kind, count) =
        (rng.random_range(0..if depth == 0 { 5 } else { 16 }), rng.random_range(1..4));
    let mut inner = || tree(rng, depth - 1);
    match kind {
        0 => (*NUMBERS.choose(rng).unwrap()).into(),
        1 => Syntax::text(word),
        2 => Syntax::named(word),
        3 => Form::AsIs(r).into(),
        4 => Form::Design(Node::parse(&vec!["log(x):f"; count * count].join(" + "), 0).unwrap())
            .into(),
        5 => -inner(),
        6 => Form::Not(inner().into()).into(),
        7 => Form::Range(inner().into(), inner().into()).into(),
        8 => Syntax::list((1..count).map(|_| inner())),
        9 => inner().indexed([Form::Whole.into(), inner()]),
        10 => Syntax::call("normal_lpdf", [inner()]).with_argument(word, inner()),
        _ => {
            let levels: [&[Operator]; 7] = [
                &[Or],
                &[And],
                &[Add, Subtract],
                &[Multiply, Divide],
                &[Contract],
                &[Less, AtMost, Greater, AtLeast, Equal, Unequal],
                &[Power],
            ];
            let level = rng.random_range(0..levels.len());
            let link = |_| (*levels[level].choose(rng).unwrap(), tree(rng, depth - 1));
            let rest = (0..if level < 5 { count } else { 1 }).map(link).collect();
            Form::Chain(tree(rng, depth - 1).into(), rest).into()
        }
    }
}

/// All of the statements but their spans.
fn shape(statements: &[Statement]) -> String {
    let whole = format!("{statements:?}");
    whole
        .split("Span {")
        .map(|piece| {
            piece.split_once('}').filter(|it| it.0.starts_with(" start")).map_or(piece, |it| it.1)
        })
        .collect()
}

#[test]
fn random_trees_come_back() {
    let mut rng = Rng::seed_from_u64(1);
    for turn in 0..3_000 {
        let (named, right) = (Syntax::named(WORDS.choose(&mut rng).unwrap()), tree(&mut rng, 3));
        let statement = match turn % 5 {
            0 => Statement::Tilde { left: tree(&mut rng, 2), right, param: false },
            1 => Statement::Tilde { left: named, right, param: true },
            2 => Statement::Target(right),
            kind => Statement::Define { left: named, right, local: kind == 3 },
        };
        let mut listing = Listing::default();
        listing.comment("one\nline");
        listing.statement(&statement);
        let parsed = parse(listing.text()).unwrap_or_else(|error| panic!("{error}"));
        assert_eq!(shape(&parsed), shape(&[statement]), "{}", listing.text());
    }
}

#[test]
fn printed_text_is_traced_to_the_smallest_expression_that_has_a_span() {
    let (inner, outer) = (Span::new(7, 8), Span::new(1, 20));
    let mut listing = Listing::default();
    listing.statement(&Statement::Target(
        Syntax::call("f", [Syntax::named("x").at(inner), 2.0.into()]).at(outer),
    ));
    assert_eq!(listing.text(), "target += f(x, 2)\n");
    assert_eq!(
        [0, 12, 15].map(|at| listing.origin(Span::new(at, at + 1))),
        [None, Some(inner), Some(outer)]
    );
}
