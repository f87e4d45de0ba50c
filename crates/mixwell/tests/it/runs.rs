//! The same draws, however a run is spread over threads, processes and time.

use std::ops::ControlFlow;

use mixwell::{Fit, MAX_AUTOMATIC_DRAWS, Model, ModelOptions, Options, Sampler, Table, merge};

pub const GROUPS: &str = "\
mu ~ normal(0, 5)
tau ~ half_normal(2)
theta[site] ~ normal(mu, tau)
y ~ normal(theta[site], 1)
spread = theta[\"D\"] - theta[\"C\"]";

/// A wall that no step size can feel its way along, so the run retunes itself until it gives up.
pub const WALL: &str = "x ~ normal(0, 1)\ntarget += -1e5 * (x > 1)";

pub fn table() -> Table {
    let text = "site,y\nA,1.2\nA,0.4\nB,3.1\nB,2.2\nC,-0.7\nC,0.3\nD,1.9\nD,4\n";
    Table::parse(text.as_bytes(), "groups.csv").unwrap()
}

pub fn model(text: &str) -> Model {
    let table = text.contains("site").then(table);
    Model::new(text, table.as_ref(), &ModelOptions::default()).unwrap()
}

pub fn seeded(draws: impl Into<Option<usize>>) -> Options {
    Options { seed: Some(7), draws: draws.into(), ..Options::default() }
}

pub fn run(text: &str, options: Options) -> Fit {
    Sampler::new(model(text), options).run().unwrap()
}

/// Every chain's number, and the bits of each of its columns.
pub fn bits(fit: &Fit) -> Vec<(usize, Vec<u64>)> {
    let all = |chain: &mixwell::Chain| {
        (0..chain.width()).flat_map(|at| chain.column(at)).map(|value| value.to_bits()).collect()
    };
    fit.chains().into_iter().map(|chain| (chain.number(), all(chain))).collect()
}

#[test]
fn threads_make_no_difference() {
    let on = |threads| Sampler::new(model(GROUPS), seeded(200)).threads(threads).run().unwrap();
    let one = bits(&on(1));
    assert!(one == bits(&on(2)) && one == bits(&on(8)) && one == bits(&on(1)));
    assert!(one[0].1 != one[1].1);
}

#[test]
fn random_draws_follow_from_the_seed_on_any_threads_and_across_a_resume() {
    let text = &format!("{GROUPS}\nnew_site = normal_rng(mu, tau)");
    let whole = Sampler::new(model(text), seeded(60)).threads(1).run().unwrap();
    let short = Sampler::new(model(text), seeded(25)).threads(3).run().unwrap();
    let resumed = Sampler::resume(Fit::from_bytes(&short.to_bytes()).unwrap()).run_to(Some(60));
    assert!(bits(&resumed.unwrap()) == bits(&whole));
    let last = whole.names().len() - 1;
    assert!(whole.draws(last) != run(text, Options { seed: Some(8), ..seeded(60) }).draws(last));
}

#[test]
fn chains_that_go_on_from_one_warm_up_are_independent_from_their_first_draw() {
    let first_draws = |seed| {
        let options = Options { seed: Some(seed), chains: 5, ..seeded(1) };
        let fit = run("x ~ gamma(2, 1)", options);
        let centred = |chain: &&mixwell::Chain| chain.column(0)[0] - 2.0;
        fit.chains().iter().map(centred).collect::<Vec<_>>()
    };
    let draws: Vec<_> = (0..200).map(first_draws).collect();
    // The variance is 2, so a product of independent draws has a standard deviation of 2.
    for other in [1, 4] {
        let covariance = draws.iter().map(|x| x[0] * x[other]).sum::<f64>() / 200.0;
        assert!(covariance.abs() < 4.0 * 2.0 / 200f64.sqrt(), "{covariance} with chain {other}");
    }
}

#[test]
fn a_seed_is_drawn_and_stored() {
    let unseeded = || run(GROUPS, Options { seed: None, ..seeded(10) });
    let first = unseeded();
    assert!(bits(&first) != bits(&unseeded()));
    assert!(bits(&first) == bits(&run(GROUPS, first.options().clone())));
}

#[test]
fn thinning_keeps_every_nth_draw() {
    let (all, thinned) = (run(GROUPS, seeded(60)), run(GROUPS, Options { thin: 3, ..seeded(20) }));
    let third: Vec<f64> = all.draws(1)[2].iter().skip(2).step_by(3).copied().collect();
    assert_eq!(thinned.draws(1)[2], third);
}

#[test]
fn a_run_extended_through_bytes_is_the_run_made_at_once() {
    for sampler in [None, Some("heatbath hybrid 5 auto".to_owned())] {
        let options = |draws: usize| Options { thin: 2, sampler: sampler.clone(), ..seeded(draws) };
        let short = Fit::from_bytes(&run(GROUPS, options(30)).to_bytes()).unwrap();
        let extended = Sampler::resume(short).run_to(Some(100)).unwrap();
        let whole = run(GROUPS, options(100));
        assert!(bits(&extended) == bits(&whole));
        assert_eq!(
            extended.operators().map(|o| o.to_string()),
            whole.operators().map(|o| o.to_string())
        );
        let shorter = Sampler::resume(extended).run_to(Some(99)).unwrap_err();
        assert!(shorter.to_string().contains("already has 100"), "{shorter}");
    }
}

#[test]
fn a_stop_before_the_first_draw_can_be_resumed() {
    let sampler = Sampler::new(model(GROUPS), seeded(50));
    let stopped = sampler.watch(|_| ControlFlow::Break(())).run().unwrap();
    assert!(stopped.is_partial() && !stopped.verdict().converged());
    assert!(stopped.require_draws().unwrap_err().to_string().contains("0 of 200 draws"));
    assert!(bits(&Sampler::resume(stopped).run().unwrap()) == bits(&run(GROUPS, seeded(50))));
}

#[test]
fn a_slow_run_extends_itself_until_it_passes() {
    let options = Options { sampler: Some("metropolis 0.5".into()), ..seeded(None) };
    let mut news = Vec::new();
    let sampler = Sampler::new(model("x ~ normal(0, 1)"), options.clone()).watch(|progress| {
        news.extend(progress.news.clone());
        ControlFlow::Continue(())
    });
    let fit = sampler.run().unwrap();
    let draws = fit.draws_per_chain();
    assert!(draws > 1000 && fit.verdict().converged() && fit.gave_up().is_none());
    assert!(news.last().unwrap().contains(&format!("going on to {draws} draws")), "{news:?}");
    assert!(
        bits(&fit) == bits(&run("x ~ normal(0, 1)", Options { draws: Some(draws), ..options }))
    );
}

#[test]
fn a_run_that_cannot_pass_stops_by_the_cap() {
    for (sampler, draws) in [("metropolis 0.12", MAX_AUTOMATIC_DRAWS), ("metropolis 0.001", 4000)] {
        let fit =
            run("x ~ normal(0, 1)", Options { sampler: Some(sampler.into()), ..seeded(None) });
        assert_eq!(fit.draws_per_chain(), draws);
        assert!(!fit.is_partial() && fit.gave_up().unwrap().contains("the cap of 16000 draws"));
    }

    let fit = run(WALL, seeded(None));
    assert!(fit.gave_up().unwrap().contains("the cap of 3 retunings"));
    assert!(fit.verdict().to_string().contains("diverged"));
    assert!(run(WALL, seeded(1000)).gave_up().is_none());
}

#[test]
fn parts_made_apart_give_the_draws_of_one_process() {
    for (text, draws) in [(GROUPS, Some(40)), (WALL, None)] {
        let part = |first_chain, chains| {
            let options = Options { first_chain, chains, ..seeded(draws) };
            Sampler::new(model(text), options).part().run().unwrap()
        };
        let merged = merge(vec![part(4, 1), part(1, 2), part(3, 1)]).unwrap();
        let resumed = Sampler::resume(Fit::from_bytes(&merged.to_bytes()).unwrap()).run().unwrap();
        assert!(bits(&resumed) == bits(&run(text, seeded(draws))));
    }
}

#[test]
fn merging_refuses_repeats_and_other_posteriors() {
    let later = || Options { first_chain: 5, ..seeded(10) };
    let refusal = |other: Fit| merge(vec![run(GROUPS, seeded(10)), other]).unwrap_err().to_string();
    assert!(
        refusal(run(GROUPS, Options { first_chain: 4, ..later() })).contains("chain 4 of seed 7")
    );
    assert!(refusal(run(&GROUPS.replace("5", "6"), later())).contains("models differ"));
    assert!(refusal(run(GROUPS, Options { thin: 2, ..later() })).contains("--thin"));
    let shuffled = table().take_rows(&[1, 0, 2, 3, 4, 5, 6, 7]);
    assert!(
        refusal(mixwell::sample(GROUPS, Some(&shuffled), later()).unwrap()).contains("data differ")
    );
}

#[test]
fn chains_of_other_seeds_are_numbered_afresh_and_still_known() {
    let other = || run(GROUPS, Options { seed: Some(8), chains: 1, ..seeded(10) });
    let merged = merge(vec![run(GROUPS, seeded(10)), other()]).unwrap();
    assert_eq!(
        merged.chains().iter().map(|chain| chain.number()).collect::<Vec<_>>(),
        [1, 2, 3, 4, 5]
    );
    assert!(merge(vec![merged, other()]).unwrap_err().to_string().contains("chain 1 of seed 8"));
}

#[test]
fn an_estimate_is_a_function_of_each_draw() {
    let fit = run(GROUPS, seeded(100));
    let derived = Fit::from_bytes(&fit.to_bytes()).unwrap().derive("theta - mu").unwrap();
    let (mu, theta) = (fit.draws(0)[3], fit.draws(fit.select(&["theta[B]"]).unwrap()[0])[3]);
    let expected: Vec<f64> = theta.iter().zip(mu).map(|(theta, mu)| theta - mu).collect();
    assert_eq!(derived.draws(1)[3], expected);

    let positive = fit.draws(0).concat().iter().filter(|&&mu| mu > 1.0).count() as f64 / 400.0;
    let mean = fit.estimate("mu > 1").unwrap().numbers_of("mean").unwrap()[0];
    assert!((mean - positive).abs() < 1e-12);
    assert_eq!(derived.names()[1], "(theta - mu)[B]");
}

#[test]
fn extreme_locations_and_scales_come_back() {
    let fit = run("a ~ normal(1.7e9, 0.01)\nb ~ normal(3e-7, 1e-8)", seeded(None));
    assert!(fit.verdict().converged());
    for (row, (mean, sd)) in fit.diagnostics().iter().zip([(1.7e9, 0.01), (3e-7, 1e-8)]) {
        assert!((row.mean - mean).abs() < 5.0 * row.mcse_mean, "{row:?}");
        assert!((row.sd / sd - 1.0).abs() < 5.0 / (2.0 * row.ess_tail).sqrt(), "{row:?}");
    }
    assert!(fit.summary().to_string().contains(" 1700000000.0"));
}

#[test]
fn a_pass_is_remembered_only_for_the_draws_that_earned_it() {
    let reopened = |fit: Fit| Fit::from_bytes(&fit.to_bytes()).unwrap();
    let good = reopened(run(GROUPS, seeded(None)));
    assert!(good.goal.passed && good.verdict().converged());
    assert!(good.warnings(None).is_empty());
    assert!(!reopened(run(WALL, seeded(None))).warnings(None).is_empty());

    // Each passes alone, but they disagree.
    let side = |at: i32| {
        let options = Options { first_chain: (at + 3) as usize * 4, ..seeded(None) };
        let mut fit = run(&format!("x ~ normal({at}, 0.1)"), options);
        fit.specification.model = "x ~ normal(0, 1)".into();
        fit
    };
    let both = merge(vec![side(-1), side(1)]).unwrap();
    assert!(!reopened(both).warnings(None).is_empty());
}
