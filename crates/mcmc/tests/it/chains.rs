//! Whole chains: tuning, restriction to named parameters, and saving and resuming.

use mixwell_mcmc::auto::{Settings, Step};
use mixwell_mcmc::{Schedule, ScheduleChain, ScheduleError, chain_rng};

use crate::targets::{Chained, names};

fn chain(
    schedule: &str,
    dim: usize,
    target_accept: Option<f64>,
) -> Result<ScheduleChain, ScheduleError> {
    let settings = Settings { warmup: Some(3_000), target_accept };
    ScheduleChain::new(
        &Schedule::parse(schedule)?,
        &names(dim),
        settings,
        chain_rng(3, 0),
        vec![Some(0.0); dim],
    )
}

fn run(chain: &mut ScheduleChain, density: &mut Chained, draws: usize) {
    let steps = std::iter::repeat_with(|| chain.step(density).unwrap());
    steps.filter(|step| matches!(step, Step::Draw(_))).take(draws).for_each(drop);
}

#[test]
fn auto_steps_reach_their_target_at_any_scale() {
    for (schedule, target, expected) in [
        ("metropolis auto", None, 0.234),
        ("metropolis auto", Some(0.425), 0.425),
        ("met-1 auto", None, 0.44),
        ("rgrid-met -b auto", None, 0.158),
        ("heatbath hybrid 4 auto:-0.3", Some(0.65), 0.65),
        ("nuts", None, 0.8),
    ] {
        for sd in [1e-5, 1e4] {
            let mut chain = chain(schedule, 8, target).unwrap();
            run(&mut chain, &mut Chained { dim: 8, sd }, 4_000);
            let found = &chain.acceptance()[0];
            let rate = found.accepted / found.updates as f64;
            // Tuning averages about a thousand decisions, so it is good to about 0.016.
            assert!((rate - expected).abs() < 0.06, "`{schedule}` at scale {sd} accepts {rate}");
            assert!((0.1..10.0).contains(&(found.step.unwrap() / sd)));
        }
    }
}

#[test]
fn auto_slice_widths_match_the_scale() {
    for schedule in [
        "slice-1 auto",
        "slice-1 auto 1",
        "slice auto",
        "slice-gaussian auto",
        "slice-over 3 0.5 auto",
    ] {
        let mut chain = chain(schedule, 3, None).unwrap();
        run(&mut chain, &mut Chained { dim: 3, sd: 1e-3 }, 1);
        let width = chain.acceptance()[0].step.unwrap();
        assert!((1e-3..1e-2).contains(&width), "`{schedule}` chose {width}");
    }
}

#[test]
fn an_operator_moves_only_the_parameters_that_it_names() {
    for operator in [
        "metropolis",
        "met-1",
        "heatbath hybrid 3 0.5",
        "nuts",
        "slice -g",
        "slice-gaussian",
        "gaussian-gibbs",
    ] {
        for (selection, moved) in [("b", [false, true, true]), ("a, b[2]", [true, false, true])] {
            let mut chain = chain(&format!("{operator} on {selection}"), 3, None).unwrap();
            run(&mut chain, &mut Chained { dim: 3, sd: 1.0 }, 1);
            assert!(
                chain.position().iter().map(|&x| x != 0.0).eq(moved),
                "{operator} on {selection}"
            );
        }
    }
}

#[test]
fn each_operator_is_counted_apart_and_only_after_warm_up() {
    let mut chain = chain("repeat 3 metropolis 1e-9 end heatbath met-1 1e9 on b", 3, None).unwrap();
    run(&mut chain, &mut Chained { dim: 3, sd: 1.0 }, 10);
    let found: Vec<_> =
        chain.acceptance().into_iter().map(|a| (a.operator, a.updates, a.accepted)).collect();
    assert_eq!(found, [("metropolis 1e-9".into(), 30, 30.0), ("met-1 1e9 on b".into(), 20, 0.0)]);
}

#[test]
fn saving_a_chain_at_every_step_changes_nothing() {
    let schedule = "slevel 0.1 heatbath 0.7 hybrid 3:2 auto negate nuts on b multiply-stepsizes 2 \
                    slice-1 auto -3 sim-temp neg-dir / temperatures 0.5 / opt2 sym";
    let mut density = Chained { dim: 3, sd: 2.0 };
    let mut whole = chain(schedule, 3, None).unwrap();
    let mut saved = whole.clone();
    for _ in 0..3_200 {
        saved = postcard::from_bytes(&postcard::to_stdvec(&saved).unwrap()).unwrap();
        assert_eq!(saved.step(&mut density), whole.step(&mut density));
        assert_eq!(saved.position(), whole.position());
    }
}

#[test]
fn a_schedule_that_cannot_give_draws_is_refused() {
    for (schedule, target, words) in [
        ("", None, "no operations"),
        ("metropolis on c", None, "no parameter is called `c`; the parameters are a, b"),
        ("met-1 1 2:3", None, "only 3 coordinates"),
        ("sim-temp", None, "needs temperatures"),
        ("set-temp 2 / temperatures 0.5", None, "from 0 to 1"),
        ("sim-temp temp-trans met / temperatures 0.5", None, "together"),
        ("temp-trans repeat 2 temp-trans met / temperatures 0.5", None, "cannot contain"),
        ("AIS / temperatures 0.5", None, "evidence"),
        ("metropolis 0.1", Some(0.4), "write `auto`"),
        ("metropolis -b auto", Some(0.6), "below 0.5"),
    ] {
        let message = chain(schedule, 3, target).unwrap_err().message;
        assert!(message.contains(words), "`{schedule}`: {message}");
    }
}
