//! What a calibration found, as a table and as a verdict.

use std::fmt;

use mixwell_run::text::printable;
use mixwell_run::{Digits, Error, Frame, Result};

use super::ranks::Uniformity;
use super::trial::Trial;

/// The chance of a false alarm, over all of a model's quantities together.
const FALSE_ALARMS: f64 = 0.001;

/// The largest share of data sets that may be unfitted or unconverged.
const MAX_TROUBLE: f64 = 0.1;

/// The fewest ranks for which the test's p-values are about right.
const MIN_FITTED: usize = 50;

const INCOMPLETE: &str =
    "a class had no row. To keep such data sets, state the classes with `factor`";

/// The ranks of the true values, and the judgement on them. It prints as a sentence or two.
#[derive(Clone, Debug, PartialEq)]
pub struct Calibration {
    quantities: Vec<(String, Uniformity)>,
    /// The number of data sets that gave ranks.
    fitted: usize,
    /// The number that lacked a class which the model needs.
    incomplete: usize,
    /// Runs that failed their own checks. Their ranks count like the rest.
    unconverged: Trouble,
    /// Data sets that could not be fitted at all.
    unfitted: Trouble,
}

/// How often something went wrong, and what was said the first time.
#[derive(Clone, Debug, Default, PartialEq)]
struct Trouble {
    count: usize,
    first: String,
}

impl Trouble {
    fn add(&mut self, message: impl fmt::Display) {
        self.count += 1;
        if self.count == 1 {
            self.first = message.to_string();
        }
    }
}

impl Calibration {
    pub(super) fn new(names: Vec<String>, outcomes: Vec<Result<Option<Trial>>>) -> Result<Self> {
        let (mut unconverged, mut unfitted) = (Trouble::default(), Trouble::default());
        let trials: Vec<&Trial> = outcomes.iter().flatten().flatten().collect();
        trials.iter().flat_map(|trial| &trial.complaint).for_each(|words| unconverged.add(words));
        outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).for_each(|e| unfitted.add(e));
        let (fitted, incomplete) = (trials.len(), outcomes.len() - trials.len() - unfitted.count);
        if fitted < MIN_FITTED {
            let cause = if incomplete > unfitted.count { INCOMPLETE } else { &unfitted.first };
            let all = outcomes.len();
            return Err(Error::invalid(format!(
                "only {fitted} of {all} simulated data sets could be fitted: {cause}"
            )));
        }
        let test = |i: usize| Uniformity::of(&Vec::from_iter(trials.iter().map(|t| t.ranks[i])));
        let quantities = names.into_iter().zip((0..).map(test)).collect();
        Ok(Self { quantities, fitted, incomplete, unconverged, unfitted })
    }

    /// A row for each quantity: `variable`; `cover50` and `cover90`, the shares of true values in
    /// those central intervals; `bias_z` and `width_z`, standard normal scores that are positive if
    /// the posterior is too high or too wide; and `p`, for the ranks being uniform.
    pub fn table(&self) -> Frame {
        let column = |value: fn(&Uniformity) -> f64| {
            self.quantities.iter().map(move |(_, test)| value(test))
        };
        Frame::new()
            .text("variable", self.quantities.iter().map(|(name, _)| name.clone()))
            .numbers("cover50", column(|test| test.coverage[0]), Digits::Decimals(3))
            .numbers("cover90", column(|test| test.coverage[1]), Digits::Decimals(3))
            .numbers("bias_z", column(|test| -test.terms[0]), Digits::Decimals(1))
            .numbers("width_z", column(|test| -test.terms[1]), Digits::Decimals(1))
            .numbers("p", column(|test| test.p_value), Digits::Significant(2))
    }

    /// The smallest p-value, multiplied by the number of quantities, and at most 1.
    pub fn p_value(&self) -> f64 {
        (self.worst().1.p_value * self.quantities.len() as f64).min(1.0)
    }

    /// The number of runs that failed their own checks, or never started.
    pub fn troubled(&self) -> usize {
        self.unconverged.count + self.unfitted.count
    }

    /// Whether the ranks are uniform, and nearly every data set was fitted without complaint.
    pub fn passed(&self) -> bool {
        self.p_value() >= FALSE_ALARMS && self.troubled() as f64 <= MAX_TROUBLE * self.fitted as f64
    }

    fn worst(&self) -> &(String, Uniformity) {
        let size = |test: &Uniformity| test.terms.iter().map(|term| term * term).sum::<f64>();
        let worst = self.quantities.iter().max_by(|a, b| size(&a.1).total_cmp(&size(&b.1)));
        worst.expect("a calibration ranks something")
    }
}

impl fmt::Display for Calibration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (sets, count) = (self.fitted, self.quantities.len());
        let p = match self.p_value() {
            p if p < 1e-9 => "p < 1e-9".into(),
            p => format!("p = {}", Digits::Significant(2).show(p, 0)),
        };
        let evidence = format!("{p}, allowing for {count} tested");
        if self.p_value() < FALSE_ALARMS {
            let (name, test) = self.worst();
            let (name, fault) = (printable(name), test.fault());
            write!(
                f,
                "Not calibrated: over {sets} data sets, the posterior of `{name}` {fault} ({evidence})."
            )?;
        } else if self.passed() {
            write!(
                f,
                "Calibrated: over {sets} data sets, the true values rank uniformly ({evidence})."
            )?;
        } else {
            write!(
                f,
                "Not shown to be calibrated: too many fits failed. A vague prior can make data that none could fit."
            )?;
        }
        if let Trouble { count: count @ 1.., first } = &self.unconverged {
            write!(
                f,
                "\n{count} of {sets} runs did not converge, and are counted all the same. In the first, {first}."
            )?;
        }
        if self.incomplete > 0 {
            write!(f, "\n{} more data sets are left out, as {INCOMPLETE}.", self.incomplete)?;
        }
        if let Trouble { count: count @ 1.., first } = &self.unfitted {
            write!(
                f,
                "\n{count} more data sets could not be fitted, and are left out. The first: {first}"
            )?;
        }
        Ok(())
    }
}
