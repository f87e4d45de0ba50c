//! What `dist-mc` does inside an iteration: draws for `AIS`, and output for `plot`, `tt1` and `tt2`.

use std::io::{self, Write};

use mixwell_mcmc::{ChainRng, Event, Fault, Host, Operator, Schedule, State};
use mixwell_text::printf::{E, F};

use crate::commands::generate::Hottest;
use crate::quantities::Quantities;
use crate::{ClassicModel, Entry, Failure, Log, Out, Outcome};

pub struct Watcher<'o> {
    hottest: Option<Hottest>,
    view: View,
    out: &'o mut Out,
    /// The iteration under way, and how many lines `plot` has printed in it.
    entry: Entry,
    plotted: u64,
}

enum View {
    Nothing,
    Quantities(Box<Quantities>),
    /// The slope of the energy between each pair of inverse temperatures.
    Slopes,
    /// Each slope on the way back less that on the way out, for which these wait.
    Hysteresis(Vec<(f64, f64)>),
}

impl<'o> Watcher<'o> {
    pub fn new(
        log: &Log,
        model: &ClassicModel,
        schedule: &Schedule,
        watched: Option<&str>,
        entry: Entry,
        out: &'o mut Out,
    ) -> Outcome<Self> {
        let anneals =
            schedule.flattened().iter().any(|operation| operation.operator == Operator::Anneal);
        let view = match watched {
            None => View::Nothing,
            Some("tt1") => View::Slopes,
            Some("tt2") => View::Hysteresis(Vec::new()),
            Some(quantities) => View::Quantities(Box::new(Quantities::new(quantities, log)?)),
        };
        Ok(Self {
            hottest: anneals.then(|| Hottest::new(model)).transpose()?,
            view,
            out,
            entry,
            plotted: 0,
        })
    }

    pub fn start_iteration(&mut self, index: i64) {
        (self.entry.index, self.plotted) = (index, 0);
    }

    fn plot(&mut self, state: &State) -> Outcome {
        let View::Quantities(quantities) = &mut self.view else { return Ok(()) };
        self.entry.capture(self.entry.index, state);
        let values = quantities.evaluate(&self.entry)?;
        if values.len() == 1 {
            write!(self.out, "{}{:6}", if self.plotted == 0 { "\n" } else { "" }, self.plotted)?;
        }
        self.plotted += 1;
        values.iter().try_for_each(|&value| write!(self.out, " {:20.8}", E(value)))?;
        Ok(writeln!(self.out)?)
    }

    fn trace(&mut self, event: Event) -> io::Result<()> {
        let (from, to, height) = match (event, &mut self.view) {
            (Event::Plot(_), _) | (_, View::Nothing | View::Quantities(_)) => return Ok(()),
            // The way out has printed nothing, so the way back needs no break.
            (Event::Leg, View::Hysteresis(outward)) if !outward.is_empty() => return Ok(()),
            (Event::Leg, _) => return writeln!(self.out),
            (Event::Heat { between, energy }, _) => {
                return between
                    .iter()
                    .try_for_each(|n| writeln!(self.out, "{n:6} {:20.10}", F(energy)));
            }
            (Event::Rung { from, to, slope }, View::Slopes) => (from, to, slope),
            (Event::Rung { from, to, slope }, View::Hysteresis(outward)) => {
                match outward.pop_if(|(left, _)| *left == to) {
                    Some((_, before)) => (from, to, slope - before),
                    None => {
                        outward.push((from, slope));
                        return Ok(());
                    }
                }
            }
        };
        [from, to]
            .iter()
            .try_for_each(|beta| writeln!(self.out, " {beta:12.10} {:20.10}", E(height)))
    }
}

impl Host for Watcher<'_> {
    fn draw_hottest(&mut self, x: &mut [f64], rng: &mut ChainRng) -> Result<(), Fault> {
        match &mut self.hottest {
            Some(hottest) => hottest.draw(x, rng),
            None => ().draw_hottest(x, rng),
        }
    }

    fn observe(&mut self, event: Event) -> Result<(), Fault> {
        let shown = match event {
            Event::Plot(state) => self.plot(state),
            _ => self.trace(event).map_err(Failure::Output),
        };
        // Unlike a table's, this output is not the whole job, so losing its reader is a failure.
        shown.map_err(|failure| match failure {
            Failure::Output(error) => Fault(format!("cannot write to standard output: {error}")),
            Failure::Usage(message) | Failure::Refusal(message) => Fault(message),
        })
    }
}
