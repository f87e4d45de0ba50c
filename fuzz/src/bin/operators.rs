//! The operator language, and a few iterations of what it accepts.

#![no_main]

use mixwell::mcmc::auto::Settings;
use mixwell::mcmc::{LogDensity, Schedule, ScheduleChain, chain_rng};

struct Normal;

impl LogDensity for Normal {
    fn dim(&self) -> usize {
        3
    }

    fn value_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        gradient.iter_mut().zip(x).for_each(|(slope, x)| *slope = -x);
        -0.5 * x.iter().map(|x| x * x).sum::<f64>()
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let settings = Settings { warmup: Some(2), target_accept: None };
    let chain = Schedule::parse(text).and_then(|schedule| {
        ScheduleChain::new(
            &schedule,
            &["a", "b[1]", "b[2]"],
            settings,
            chain_rng(1, 0),
            vec![None; 3],
        )
    });
    let Ok(mut chain) = chain.map_err(|error| error.to_string()) else { return };
    // Large counts multiply up to a run that is valid, but long.
    let counts = text.split(|letter: char| !letter.is_ascii_digit()).flat_map(str::parse::<f64>);
    if counts.map(|count| count.max(1.0)).product::<f64>() < 1e4 {
        (0..3).try_for_each(|_| chain.step(&mut Normal).map(drop)).ok();
    }
});
