//! Runs that release 0.3.0 wrote mean what they did. `tests/release-0.3/make` made them and their figures.

use std::path::PathBuf;

use mixwell::prediction::{Loo, Predictor};
use mixwell::regression::Role;
use mixwell::{Fit, Table};

fn path(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests", "release-0.3", name].iter().collect()
}

fn open(name: &str) -> Fit {
    Fit::open(path(&format!("{name}.run"))).unwrap()
}

fn figures(fit: &Fit, what: &str, column: &str) -> mixwell::Result<Vec<f64>> {
    let frame = match what {
        "summary" => fit.summary(),
        "fitted" => Predictor::new(fit, None).predict()?,
        "new" => Predictor::new(fit, Some(&Table::read(path("new.csv"))?)).predict()?,
        _ => return Ok(vec![Loo::new(fit)?.elpd_psis.iter().sum()]),
    };
    Ok(frame.numbers_of(column).unwrap().to_vec())
}

#[test]
fn summaries_predictions_and_scores_are_the_same_and_stay_so_when_saved_again() {
    let expected = std::fs::read_to_string(path("expected.tsv")).unwrap();
    assert_eq!(expected.lines().count(), 36);
    for line in expected.lines() {
        let cells: Vec<&str> = line.split('\t').collect();
        let [name, what, column, wanted @ ..] = &cells[..] else { panic!("{line}") };
        let old = open(name);
        for fit in [&old, &Fit::from_bytes(&old.to_bytes()).unwrap()] {
            let found =
                figures(fit, what, column).unwrap_or_else(|error| panic!("{name}: {error}"));
            let agrees = |(found, wanted): (&f64, &&str)| match wanted.parse::<f64>() {
                Ok(wanted) => (found - wanted).abs() < 1e-9 * (1.0 + wanted.abs()),
                Err(_) => found.is_nan(),
            };
            assert!(
                found.len() == wanted.len() && found.iter().zip(wanted).all(agrees),
                "{line}\n{found:?}"
            );
        }
    }
}

#[test]
fn only_text_whose_meaning_has_changed_is_pinned() {
    let is_pinned = |name| open(name).specification().model.ends_with("\nedition 1\n");
    assert!(
        ["comparisons", "baselines", "dropped", "titres", "functions"].into_iter().all(is_pinned)
    );
    assert!(!["counts", "classes", "ordinal"].into_iter().any(is_pinned));
}

#[test]
fn variables_get_their_roles() {
    let fit = open("groups");
    let headline: Vec<&str> =
        fit.headline().unwrap().into_iter().map(|it| fit.column_name(it)).collect();
    assert_eq!(
        headline.join(" "),
        "intercept b[x] hs_global sd_s_x sd_f[Intercept] sd_f[z] cor_f[Intercept,z] sd_u_v sigma"
    );
    let role = |fit: &Fit, name: &str| {
        fit.roles().unwrap().into_iter().find(|it| it.variable == name).unwrap().role
    };
    assert_eq!(
        ["u_s_x", "sd_s_x", "u_u_v", "sd_f", "hs_local", "centred_intercept"]
            .map(|it| role(&fit, it)),
        [
            Role::SmoothCoefficients,
            Role::SmoothSpread,
            Role::GroupEffects,
            Role::GroupSpread,
            Role::Working,
            Role::Working
        ]
    );
    assert_eq!(role(&open("ordinal"), "cut"), Role::Cutpoints);
    let centred = open("classes").centred_by_class().unwrap();
    assert_eq!(
        centred.names().join(" "),
        "b[z,a] b[z,b] b[z,c] intercept[a] intercept[b] intercept[c]"
    );
    assert_eq!(open("functions").roles(), None);
}
