//! Checks by finite differences: `dist-grad-test`, and the last form of `dist-stepsizes`.

use std::io::Write;
use std::path::Path;

use mixwell_text::printf::{E, F, G};

use super::state::state_at;
use crate::arguments::{is_index, is_positive};
use crate::{Arguments, Density, Failure, Log, Out, Outcome, Program, Setting};

pub const DIST_GRAD_TEST: Program = Program {
    name: "dist-grad-test",
    purpose: "Print the energy and its gradient, and check them by differences",
    usage: "\
log-file index delta [ coordinate ]
log-file index [ - ]",
    details: "\
With delta, the gradient is compared with differences over that distance, in every coordinate or
one. With -, only the energy is printed.",
    run: test_gradient,
};

/// The energy near a state in a log.
struct Probe {
    density: Density,
    x: Vec<f64>,
}

impl Probe {
    fn new(log: &mut Log, index: i64) -> Outcome<Self> {
        let model = log.model()?;
        let dim = model.state().len();
        let x = match log.entry(index, dim)? {
            Some(entry) => entry.position,
            None if index == 0 => vec![0.0; dim],
            None => state_at(log, Some(index), dim)?.position,
        };
        let cases = log.cases(&model)?;
        Ok(Self { density: Density::new(model, cases)?, x })
    }

    /// The energy and its derivative along coordinate `k`, after moving that by `shift`.
    fn along(&mut self, k: usize, shift: f64) -> (f64, f64) {
        let (mut x, mut force) = (self.x.clone(), vec![0.0; self.x.len()]);
        x[k] += shift;
        (self.density.energy_and_force(&x, &mut force), 0.0 - force[k])
    }
}

fn test_gradient(args: &mut Arguments, out: &mut Out) -> Outcome {
    let (path, index) = (args.path()?, args.number("an index", is_index)?);
    let energy_only = args.eat("-");
    let (delta, only) = (
        args.optional("a positive delta", is_positive)?,
        args.optional("a coordinate", |_: usize| true)?,
    );
    args.finish()?;
    let mut probe = Probe::new(&mut Log::open(path)?, index)?;
    let dim = probe.x.len();
    if only.is_some_and(|k| k >= dim) {
        return Err(Failure::refusal(format!("there are only {dim} coordinates, numbered from 0")));
    }
    let (energy, place) =
        (probe.density.energy(&probe.x), format!("Log file: {}  Index: {index}", path.display()));
    if energy_only {
        return Ok(writeln!(out, "\nComputed energy\n\n{place}  Energy: {:.4}\n", F(energy))?);
    }
    let (compared, heading) = match delta {
        Some(_) => (
            ", compared with that from finite differences",
            "Forw. Diff.  Back. Diff.   Diff. Grad.  Comp. Grad.   Log Ratio",
        ),
        None => ("", "Comp. Grad."),
    };
    writeln!(out, "\nComputed energy and gradient{compared}\n")?;
    writeln!(out, "{place}  Delta: {}  Energy: {:.4}\n", F(delta.unwrap_or(0.0)), F(energy))?;
    writeln!(out, "  Coord  Value   {heading}\n")?;
    let mut largest = Some(0.0_f64);
    for k in only.map_or(0..dim, |k| k..k + 1) {
        let slope = probe.along(k, 0.0).1;
        write!(out, "{k:6} {:+7.2}", F(probe.x[k]))?;
        let Some(delta) = delta else {
            writeln!(out, "   {:+11.4}", E(slope))?;
            continue;
        };
        let [behind, ahead] = [-0.5, 0.5].map(|part| probe.along(k, part * delta).0);
        let estimate = (ahead - behind) / delta;
        write!(out, "   {:+11.4}  {:+11.4}", E(ahead - energy), E(energy - behind))?;
        write!(out, "   {:+11.4}  {:+11.4}   ", E(estimate), E(slope))?;
        let log_ratio = Some(if estimate == slope { 0.0 } else { (estimate / slope).ln() })
            .filter(|r| r.is_finite());
        match log_ratio {
            Some(ratio) if ratio.abs() < 5e-5 => writeln!(out, "  0.0000")?,
            Some(ratio) => writeln!(out, "{:+8.4}", F(ratio))?,
            None => writeln!(out, "********")?,
        }
        largest = largest.zip(log_ratio).map(|(largest, ratio)| largest.max(ratio.abs()));
    }
    if delta.is_some() && only.is_none() {
        let largest = largest.map_or("********".into(), |largest| format!("{largest:.4}"));
        writeln!(out, "\nLargest absolute log ratio: {largest}\n")?;
    }
    Ok(())
}

pub(super) fn check_step_sizes(
    path: &Path,
    index: i64,
    delta: f64,
    bare: bool,
    out: &mut Out,
) -> Outcome {
    let mut log = Log::open(path)?;
    let mut probe = Probe::new(&mut log, index)?;
    let sizes = log.latest(index, Setting::step_sizes).map_or(&[][..], |(_, sizes)| sizes);
    if !bare {
        writeln!(out, "\nActual stepsizes and stepsizes based on second derivatives\n")?;
        writeln!(out, "Log file: {}  Index: {index}  Delta: {}\n", path.display(), F(delta))?;
        writeln!(out, "  Coord  Stepsize   Back. Grad.  Forw. Grad.   Stepsize\n")?;
    }
    for k in 0..probe.x.len() {
        let size = sizes.get(k).copied().unwrap_or(1.0);
        let [behind, ahead] = [-0.5, 0.5].map(|part| probe.along(k, part * delta).1);
        let suggested = (ahead > behind).then(|| (delta / (ahead - behind)).sqrt());
        if bare {
            let suggested = suggested.map_or("NaN".into(), |size| format!("{:.16}", G(size)));
            writeln!(out, "{k:6} {:.16} {:.16} {:.16} {suggested}", G(size), G(behind), G(ahead))?;
        } else {
            let suggested =
                suggested.map_or("**********".into(), |size| format!("{:+10.5}", F(size)));
            writeln!(
                out,
                "{k:6} {:+10.5}   {:+11.4}  {:+11.4}   {suggested}",
                F(size),
                E(behind),
                E(ahead)
            )?;
        }
    }
    Ok(if bare { Ok(()) } else { writeln!(out) }?)
}
