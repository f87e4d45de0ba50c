//! Reading schedules: what they mean, what errors say, and that no text causes a panic.

use mixwell_mcmc::*;
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::targets::{Chained, names};

#[test]
fn arguments_land_in_their_places() {
    let text = "repeat 2 hybrid -a0.2/5 12:2:3 -0.3:4 1:2 end slice-over -r 4 .2 auto -5 on `x y`,b[p,q r]";
    let schedule = Schedule::parse(text).unwrap();
    let [repeat, hybrid, slice] = schedule.flattened()[..] else { panic!("three operations") };
    assert_eq!((repeat.operator, repeat.closed), (Operator::Repeat(2), true));
    let adapt = Some(Adaptation { target: 0.2, rate: 0.01, alarm: 5.0 });
    assert_eq!(
        hybrid.operator,
        Operator::Hybrid { steps: 12, window: 2, jump: 3, temper: None, adapt }
    );
    assert_eq!(
        hybrid.step,
        Some(StepSize { size: Some(0.3), uniform: true, adaptive: true, spread: 4.0 })
    );
    assert_eq!(hybrid.on, Selection::Range(1, 2));
    assert_eq!(schedule.label(hybrid), "hybrid -a0.2/5 12:2:3 -0.3:4 1:2");
    let (sweep, interval) = (Sweep::OneAtRandom, Interval::Doubling(5));
    assert_eq!(
        slice.operator,
        Operator::SliceOver { sweep, interval, refinements: 4, refresh: 0.2 }
    );
    assert_eq!(slice.on, Selection::Named(vec!["x y".into(), "b[p,q r]".into()]));
    assert!(slice.is_tuned());
}

#[test]
fn an_error_shows_the_place() {
    assert_eq!(
        Schedule::parse("heatbath hybird 25 0.01").unwrap_err().to_string(),
        "no operator has this name; did you mean `hybrid`?\n1 | heatbath hybird 25 0.01\n  |          ^^^^^^"
    );
    for (text, place, words) in [
        ("metropolis 0", "0", "other than zero"),
        ("metropolis 0,5", "0,5", "a step size"),
        ("metropolis 1 2", "2", "no such argument"),
        ("metropolis -r", "-r", "it takes -b"),
        ("hybrid", "", "expected a number of steps"),
        ("hybrid 10:2:3", "10:2:3", "multiple of the jump"),
        ("hybrid 4:6", "4:6", "window"),
        ("heatbath 1.5", "1.5", "from 0 to 1"),
        ("spiral 1.1 5 auto", "auto", "no acceptance rate"),
        ("met-1 1 3:2", "3:2", "before the first"),
        ("met end", "end", "closes no"),
        ("met on", "", "expected a parameter"),
        ("met / verlet", "verlet", "`leapfrog`"),
        ("met / leapfrog met", "met", "before the first `/`"),
    ] {
        let error = Schedule::parse(text).unwrap_err();
        assert_eq!(&text[error.place.clone()], place, "{text}");
        assert!(error.message.contains(words), "{error}");
    }
}

#[test]
fn nesting_is_limited() {
    let nested = |depth| Schedule::parse(&("repeat 1 ".repeat(depth) + "met"));
    assert!(nested(MAX_GROUP_DEPTH).is_ok());
    assert!(nested(100_000).unwrap_err().message.contains("at most 32 deep"));
}

#[test]
fn inexact_schedules_are_pointed_out() {
    let caveats = |text| Schedule::parse(text).unwrap().caveats().join("; ");
    assert_eq!(caveats("heatbath hybrid 5 0.1 slice-1 nuts / opt2 sym"), "");
    assert!(caveats("hybrid 5 0.1").contains("put `heatbath` before"));
    assert!(caveats("heatbath hybrid 5 0.1 / opt2").contains("add `sym`"));
    assert!(caveats("heatbath dynamic 5").contains("`dynamic 5` has no Metropolis test"));
}

#[test]
fn random_schedules_are_refused_or_run_without_panic() {
    let operators: Vec<_> =
        "met met-1 rgrid-met binary-gibbs gaussian-gibbs heatbath radial-heatbath \
        mix-momentum negate dynamic hybrid tempered-hybrid spiral double-spiral nuts slice-1 \
        slice-over slice slice-gaussian slice-inside slice-outside sim-temp rand-dir neg-dir \
        temp-trans AIS repeat end plot slevel multiply-stepsizes set-adaptive-factor set-temp \
        multiply-momentum set-momentum set-value"
            .split(' ')
            .collect();
    let arguments: Vec<_> =
        "1 2 3 2 0 0.5 -2 1e300 4:2 4:2:2 3/2 0:1 auto ^ -r -b -s -g -e -a -D on b a, é -é [ ` / :"
            .split(' ')
            .collect();
    let endings =
        ["", " / temperatures 0:+2", " / opt4 rev / temperatures 0.5", " / leapfrog halfq -2"];
    let (mut rng, mut ran) = (chain_rng(11, 0), 0);
    for _ in 0..20_000 {
        let mut words = Vec::new();
        for _ in 0..rng.random_range(1..4) {
            words.push(*operators.choose(&mut rng).unwrap());
            let count = rng.random_range(0..3);
            words.extend(arguments.sample(&mut rng, count));
        }
        let text = words.join(" ") + endings.choose(&mut rng).unwrap();
        // A density with no scale at all takes seconds to be found improper.
        let is_flat = text.contains("0:+2") && text.contains("slice-");
        match Schedule::parse(&text).and_then(|schedule| Sampler::new(&schedule, &names(2))) {
            Err(error) => {
                assert!(error.to_string().contains('^') && text.get(error.place).is_some())
            }
            Ok(_) if is_flat || (text.contains("1e300") && text.contains("slice")) => {}
            Ok(mut sampler) => {
                let mut state = State::new(vec![0.1, 0.2], chain_rng(ran, 0));
                let mut density = Chained { dim: 2, sd: 1.0 };
                ran += u64::from(
                    (0..3).all(|_| sampler.iterate(&mut state, &mut density, &mut ()).is_ok()),
                );
            }
        }
    }
    assert!(ran > 1_000, "only {ran} schedules ran");
}
