//! One regression for each group of rows.

use mixwell::regression::{GroupFit, Groups};

use super::*;

fn fit_groups(groups: &Groups, threads: usize) -> Vec<GroupFit> {
    groups.fit(&options(), threads, |_, sampler| sampler.run())
}

#[test]
fn each_group_gets_the_fit_that_it_would_alone_and_failures_stay_apart() {
    let table = generated(["site", "x", "y"], 90, |row, rng| {
        let (site, x) = (row / 30, normal(rng));
        [site as f64, x, if row == 40 { -1.0 } else { (2.0 + 0.2 * site as f64 * x).exp().round() }]
    });
    let poisson = choices("poisson", &[]);
    let groups = Groups::new("y ~ .", &table, &poisson, "site").unwrap();
    let fits = fit_groups(&groups, 2);
    assert!(fits[1].failure.as_ref().unwrap().contains("row 41"));
    assert_eq!(texts(&fits[1].table, "verdict"), ["failed"]);
    assert!(fits[0].converged && fits[2].converged);
    assert_eq!(texts(&fits[2].table, "variable"), ["intercept", "b[x]"]);
    let alone = fit_with("y ~ x", &table.take_rows(&Vec::from_iter(60..90)), &poisson);
    assert_eq!(numbers(&fits[2].table, "mean")[1], summary(&alone, "b[x]").mean);
    assert_eq!(fit_groups(&groups, 1)[2].table, fits[2].table);
}

#[test]
fn the_event_and_the_baseline_are_the_same_in_every_group() {
    let table = csv(
        "site,f,y / 1,a,no / 1,b,yes / 1,a,yes / 2,a,yes / 2,b,yes / 2,a,yes / 3,b,no / 3,c,yes",
    );
    let fits = fit_groups(&Groups::new("y ~ f", &table, &Choices::default(), "site").unwrap(), 2);
    assert!(numbers(&fits[1].table, "mean")[0] > 1.0);
    assert!(fits[2].failure.as_ref().unwrap().contains("the baseline of `f`"));
    assert_refused(
        Groups::new("y ~ site", &table, &Choices::default(), "site"),
        &["constant in each group"],
    );
}

#[test]
fn each_group_has_its_priors_checked() {
    let table = generated(["site", "x", "y"], 200, |row, rng| {
        let (site, x) = ((row % 2) as f64, normal(rng));
        [site, x, 5.0 * site * x + normal(rng)]
    });
    let narrow = choices("", &["b ~ normal(0, 0.4)"]);
    let fits = fit_groups(&Groups::new("y ~ x", &table, &narrow, "site").unwrap(), 2);
    assert_eq!(fits[0].warnings, []);
    assert_eq!(fits[1].warnings, [mixwell::Warning::PriorConflict(vec!["b[x]".into()])]);
}
