//! Designs against the columns and names that R's `model.matrix` gives.

use mixwell_data::{Column, Table};

use super::*;

fn table() -> Table {
    let text = "x,z,f,g\n1,2,a,u\n2,1,b,u\n3,5,c,v\n4,3,a,v\n5,8,b,v\n";
    Table::parse(text.as_bytes(), "t.csv").unwrap()
}

fn learn(terms: &str, table: &Table) -> Result<Design> {
    Design::new(&Terms::plain(&Node::parse(terms, 0)?)?, &Training::of(table))
}

fn design(terms: &str, table: &Table) -> Design {
    learn(terms, table).unwrap()
}

fn refusal(terms: &str) -> (String, String) {
    let matrix = |terms| learn(terms, &table())?.matrix(&table());
    let error = matrix(terms).unwrap_err();
    (error.span().unwrap().of(terms).to_owned(), error.to_string())
}

/// The row of the design, fitted on `training`, for a new `x`.
fn row_at(terms: &str, training: &[f64], x: f64) -> Vec<f64> {
    let table = |x: &[f64]| Table::from_columns(vec![Column::from_numbers("x", x)]).unwrap();
    let matrix = design(terms, &table(training)).matrix(&table(&[x])).unwrap();
    matrix.iter().map(|column| column[0]).collect()
}

#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < tolerance), "{found:?}");
}

#[test]
fn terms_expand_and_are_named_as_in_r() {
    for (terms, labels) in [
        ("x * f", "x fb fc x:fb x:fc"),
        ("f:g + x", "x fa:gu fb:gu fc:gu fa:gv fb:gv fc:gv"),
        ("f * g", "fb fc gv fb:gv fc:gv"),
        ("0 + f + g", "fa fb fc gv"),
        ("x + g - 1", "x gu gv"),
        ("-1 + g", "gu gv"),
        ("1 + x", "Intercept x"),
        ("g / x", "gv gu:x gv:x"),
        ("x %in% g", "x:gu x:gv"),
        ("(x + z + g)^2 - x:z", "x z gv x:gv z:gv"),
        ("x:z + z:x + x + x", "x x:z"),
        ("I(x^2) + log( z )", "I(x^2) log(z)"),
        ("factor(z > 2)", "factor(z > 2)TRUE"),
        ("relevel(f, ref = 'c')", "relevel(f, ref = \"c\")a relevel(f, ref = \"c\")b"),
    ] {
        assert_eq!(design(terms, &table()).labels().join(" "), labels, "{terms}");
    }
}

#[test]
fn columns_hold_products_and_arithmetic() {
    let terms = "I(-x^2 + 2^-1) + I(f == 'a' | z > 4) + ifelse(f %in% c('b', 'c'), x, 0) + g:x";
    let matrix = design(terms, &table()).matrix(&table()).unwrap();
    assert_eq!(*matrix[0], [-0.5, -3.5, -8.5, -15.5, -24.5]);
    assert_eq!(*matrix[1], [1.0, 0.0, 1.0, 1.0, 1.0]);
    assert_eq!(*matrix[2], [0.0, 2.0, 3.0, 0.0, 5.0]);
    assert_eq!(*matrix[4], [0.0, 0.0, 3.0, 4.0, 5.0]);
}

#[test]
fn names_that_would_collide_get_brackets() {
    let table = Table::parse(b"f,fb\na,1\nb,2\n", "t.csv").unwrap();
    assert_eq!(design("f + fb", &table).labels(), ["f[b]", "fb"]);
}

#[test]
fn new_rows_reuse_the_training_summaries() {
    let x = [1.0, 2.0, 3.0, 4.0, 5.0];
    assert_close(&row_at("scale(x) + I(x - mean(x))", &x, 10.0), &[4.42719, 7.0], 1e-5);
    assert_close(&row_at("scale(x, 1, 2) + scale(x, scale = F)", &x, 10.0), &[4.5, 7.0], 1e-12);
    // The orthonormal polynomials on 1..5 are (x - 3) / √10 and ((x - 3)² - 2) / √14.
    let expected = [7.0 / 10f64.sqrt(), 47.0 / 14f64.sqrt()];
    assert_close(&row_at("poly(x, 2)", &x, 10.0), &expected, 1e-12);
    assert_close(&row_at("poly(x, 2)", &x.map(|x| x + 1.7e9), 1.7e9 + 10.0), &expected, 1e-9);
    assert_close(&row_at("poly(x, degree = 2, raw = TRUE)", &x, 10.0), &[10.0, 100.0], 1e-12);
}

#[test]
fn splines_have_the_values_of_r() {
    // The heights in R's `women`, and the second rows of `bs` and `ns` on them with df = 5.
    let height: Vec<f64> = (58..=72).map(f64::from).collect();
    let b_spline = [0.453_443_9, 0.059_857_87, 0.001_639_942, 0.0, 0.0];
    assert_close(&row_at("bs(x, df = 5)", &height, 59.0), &b_spline, 1e-7);
    let natural = [0.007_592_323, 0.0, -0.086_702_23, 0.260_106_7, -0.173_404_5];
    assert_close(&row_at("ns(x, df = 5)", &height, 59.0), &natural, 1e-7);
}

#[test]
fn natural_splines_and_smooths_continue_in_a_straight_line() {
    let x: Vec<f64> = (0..=20).map(f64::from).collect();
    for terms in ["ns(x, 4)", "s(x, k = 4)"] {
        let at = |value| row_at(terms, &x, value);
        let slope = |a: f64, b: f64| -> Vec<f64> {
            at(a).iter().zip(at(b)).map(|(p, q)| (q - p) / (b - a)).collect()
        };
        assert_close(&slope(25.0, 90.0), &slope(19.999, 20.0), 1e-6);
        assert_close(&slope(-9.0, -1.0), &slope(0.0, 0.001), 1e-6);
    }
}

#[test]
fn an_unseen_level_names_row_column_and_known_levels() {
    let new = Table::parse(b"f\nc\nd\n", "new.csv").unwrap();
    assert_eq!(
        design("f", &table()).matrix(&new).unwrap_err().message(),
        "new.csv, row 2, column `f`: the level `d` was not in the fitted data, which had `a`, `b`, `c`"
    );
}

#[test]
fn mistakes_are_pointed_at() {
    for (terms, place, words) in [
        ("x + X", "X", "did you mean `x`"),
        ("x + x^2", "2", "write I(x^2)"),
        ("log(x - 1)", "log(x - 1)", "row 1: `log(x - 1)` is infinite"),
        ("x + (z", "(", "never closed"),
        ("x z", "z", "expected an operator"),
        ("2nd + x", "2nd", "backticks"),
        ("poly(x, 5)", "poly(x, 5)", "needs 6 distinct values"),
        ("poly(x, dgree = 2)", "2", "poly(x, degree, raw)"),
        ("I(f == 'A')", "'A'", "its levels are `a`, `b`, `c`"),
        ("log(f)", "f", "`a` is not a number"),
        ("x:1", "1", "only predictors"),
    ] {
        let (found, message) = refusal(terms);
        assert!(found == place && message.contains(words), "{terms}: `{found}`, {message}");
    }
}

#[test]
fn huge_formulas_are_refused() {
    assert!(refusal(&format!("{}x", "(".repeat(100_000))).1.contains("nest at most"));
    assert!(refusal(&format!("{}x", "-".repeat(100_000))).1.contains("nest at most"));
    let product: Vec<String> = (0..40).map(|i| format!("x{i}")).collect();
    assert!(refusal(&product.join("*")).1.contains("more than 20000 terms"));
    assert!(refusal(&format!("({})^40", product.join("+"))).1.contains("more than 20000 terms"));
}

#[test]
fn extreme_distances_are_those_of_all_pairs() {
    // On a circle, nearly every row is almost the farthest from some other.
    let angles = (0..400).map(|i| f64::from(i % 390 * (i % 390)));
    let (x, z): (Vec<f64>, Vec<f64>) = angles.map(f64::sin_cos).unzip();
    let pairs = (0..400).flat_map(|a| (0..a).map(move |b| (a, b)));
    let all = pairs.map(|(a, b)| (x[a] - x[b]).hypot(z[a] - z[b])).filter(|&it| it > 0.0);
    let all = moments::sorted(&all.collect::<Vec<_>>());
    let table =
        Table::from_columns(vec![Column::from_numbers("x", x), Column::from_numbers("z", z)])
            .unwrap();
    let [x, z] = ["x", "z"].map(|name| Node::parse(name, 0).unwrap());
    let found = gp_distances(&[&x, &z], &Training::of(&table)).unwrap();
    assert_close(&found, &[all[0], all[all.len() - 1]], 1e-14);
}
