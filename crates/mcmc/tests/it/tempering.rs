//! Ladders, and the normalising constants that tempering estimates.

use mixwell_mcmc::{ChainRng, Fault, Host, Ladder, LogDensity, Tempering};
use rand::RngExt;
use rand_distr::StandardNormal;

use crate::targets::{Average, Chained, start};

#[test]
fn series_are_interpolated_up_to_the_next_rung() {
    let ladder = Ladder::parse("/16@20:2 0.25@10:+3").unwrap();
    let expected = [
        (0.0625, 20.0),
        (0.125, 15.0),
        (0.25, 10.0),
        (0.5, 20.0 / 3.0),
        (0.75, 10.0 / 3.0),
        (1.0, 0.0),
    ];
    assert_eq!(ladder.top(), 5);
    for (index, (beta, bias)) in expected.into_iter().enumerate() {
        let rung = ladder.rung(index);
        assert!((rung.beta - beta).abs() < 1e-12 && (rung.bias - bias).abs() < 1e-12, "{rung:?}");
    }
    assert_eq!(Ladder::parse("-").unwrap().top(), 0);
    for bad in ["", "1", "/1", "0:3", "0.5:0", "0.5@x", "0.1:999999", "0.5 /"] {
        assert!(Ladder::parse(bad).is_err(), "{bad}");
    }
}

/// A standard normal prior, and one observation of 2 with unit noise.
struct Conjugate(f64);

impl LogDensity for Conjugate {
    fn dim(&self) -> usize {
        1
    }

    fn value_and_gradient(&mut self, x: &[f64], gradient: &mut [f64]) -> f64 {
        gradient[0] = -x[0] - self.0 * (x[0] - 2.0);
        -0.5 * (x[0] * x[0] + self.0 * (x[0] - 2.0).powi(2))
    }

    fn tempering(&mut self) -> Option<&mut dyn Tempering> {
        Some(self)
    }
}

impl Tempering for Conjugate {
    fn set_beta(&mut self, beta: f64) {
        self.0 = beta;
    }
}

struct Prior;

impl Host for Prior {
    fn draw_hottest(&mut self, x: &mut [f64], rng: &mut ChainRng) -> Result<(), Fault> {
        x[0] = rng.sample(StandardNormal);
        Ok(())
    }
}

#[test]
fn annealing_weights_average_to_the_evidence() {
    let (mut sampler, mut state) = start("AIS metropolis 1.5 / temperatures 0.2:+3", &[0.0]);
    let mut weight = Average::default();
    for _ in 0..160_000 {
        sampler.iterate(&mut state, &mut Conjugate(1.0), &mut Prior).unwrap();
        if sampler.beta(&state) == 1.0 {
            weight.add(state.report.log_weight.exp());
        }
    }
    weight.assert_is((-1.0_f64).exp() / 2.0_f64.sqrt(), "the evidence");
    assert!(sampler.iterate(&mut state, &mut Conjugate(1.0), &mut ()).is_err());
}

#[test]
fn tempered_transitions_estimate_the_ratio_of_normalising_constants() {
    let schedule = "gaussian-gibbs temp-trans gaussian-gibbs / temperatures 0.7:2";
    let (mut sampler, mut state) = start(schedule, &[0.0; 2]);
    let [mut first_half, mut both_halves] = [Average::default(), Average::default()];
    for _ in 0..40_000 {
        sampler.iterate(&mut state, &mut Chained { dim: 2, sd: 1.0 }, &mut ()).unwrap();
        let (first, both) = state.report.log_ratio.unwrap();
        first_half.add(first.exp());
        both_halves.add(both.exp());
    }
    first_half.assert_is(1.0 / 0.7, "from the first half");
    both_halves.assert_is(1.0 / 0.7, "from both halves");
}
