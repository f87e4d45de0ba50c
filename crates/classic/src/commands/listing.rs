//! A schedule as `mc-spec` lists it: an operation a line, with default arguments left out.

use std::io::{self, Write};

use mixwell_mcmc::{
    Adaptation, Direction, Integrator, Interval, Method, Operation, Operator, Schedule, Selection,
    SliceAxes, StepSize, Sweep,
};
use mixwell_text::printf::E;

use crate::Out;

pub fn print(schedule: &Schedule, out: &mut Out) -> io::Result<()> {
    if !schedule.operations.is_empty() {
        writeln!(out, "\nOperations making up each iteration:\n")?;
        print_group(schedule, &schedule.operations, 2, out)?;
    }
    if let Some(integrator) = &schedule.integrator {
        writeln!(
            out,
            "\nMethod for computing trajectories:\n\n  {}",
            spell_integrator(integrator)
        )?;
    }
    writeln!(out)
}

fn print_group(
    schedule: &Schedule,
    operations: &[Operation],
    indent: usize,
    out: &mut Out,
) -> io::Result<()> {
    for operation in operations {
        let name = match schedule.label(operation).split_whitespace().next().unwrap_or("") {
            "met" => "metropolis",
            "ais" => "AIS",
            name => name,
        };
        writeln!(out, "{:indent$}{name}{}", "", arguments(operation))?;
        print_group(schedule, &operation.body, indent + 2, out)?;
        if operation.closed {
            writeln!(out, "{:indent$}end", "")?;
        }
    }
    Ok(())
}

/// An argument can be left out only if it has its default value and all those after it do too.
#[derive(Default)]
struct Line {
    text: String,
    defaults: String,
}

impl Line {
    fn push(&mut self, word: impl AsRef<str>) -> &mut Self {
        self.push_unless(false, word)
    }

    fn push_unless(&mut self, is_default: bool, word: impl AsRef<str>) -> &mut Self {
        self.defaults.extend([" ", word.as_ref()]);
        if !is_default {
            self.text += &std::mem::take(&mut self.defaults);
        }
        self
    }

    fn flag(&mut self, is_set: bool, flag: &str) -> &mut Self {
        if is_set { self.push(flag) } else { self }
    }

    fn sweep(&mut self, sweep: Sweep) -> &mut Self {
        self.flag(sweep == Sweep::OneAtRandom, "-r")
    }

    fn adaptation(&mut self, adapt: Option<Adaptation>) -> &mut Self {
        let Some(Adaptation { target, rate, alarm }) = adapt else { return self };
        self.push(format!("-a{target:.4}%{rate:.4}/{alarm:.1}"))
    }
}

fn arguments(operation: &Operation) -> String {
    let mut line = Line::default();
    leading_arguments(operation.operator, &mut line);
    if let Some(StepSize { size, uniform, adaptive, spread }) = operation.step {
        let prefix = [(adaptive, "^"), (uniform, "-")]
            .map(|(is_set, sign)| if is_set { sign } else { "" })
            .concat();
        let mut word = prefix + &size.map_or("auto".into(), |size| format!("{size:.4}"));
        if spread != 0.0 {
            word += &format!(":{spread:.4}");
        }
        line.push_unless(word == "1.0000" && operation.operator != Operator::Nuts, word);
    }
    if let Operator::SliceAxis { interval, .. } | Operator::SliceOver { interval, .. } =
        operation.operator
    {
        match interval {
            Interval::Stepping(limit) => {
                line.push_unless(limit.is_none(), limit.unwrap_or(0).to_string())
            }
            Interval::Doubling(limit) => line.push(format!("-{limit}")),
        };
    }
    match &operation.on {
        Selection::All => {}
        Selection::Range(first, last) if first == last => _ = line.push(first.to_string()),
        Selection::Range(first, last) => _ = line.push(format!("{first}:{last}")),
        Selection::Named(names) => line.text += &format!(" on {}", names.join(",")),
    }
    line.text
}

/// The arguments that come before any step size.
fn leading_arguments(operator: Operator, line: &mut Line) -> &mut Line {
    use Operator::*;
    let jumps = |jump: u32| if jump == 1 { String::new() } else { format!(":{jump}") };
    match operator {
        Repeat(count) | SetTemperature(count) | SliceInside(count) => line.push(count.to_string()),
        SetAdaptiveFactor(factor) | MultiplyStepsizes(factor) | MixMomentum(factor) => {
            line.push(format!("{factor:.6}"))
        }
        MultiplyMomentum(factor) => line.push(format!("{factor:.8}")),
        SetMomentum(value) | SetValue(value) => line.push(format!("{value:.4}")),
        Heatbath(decay) => line.push_unless(decay == 0.0, format!("{decay:.6}")),
        Level(Some(drift)) => line
            .push(format!("{:.6}", drift.shift))
            .push_unless(drift.noise == 0.0, format!("{:.6}", drift.noise)),
        Metropolis { barker, sweep, .. } => {
            line.flag(barker, "-b").sweep(sweep.unwrap_or(Sweep::InOrder))
        }
        BinaryGibbs(sweep) | GaussianGibbs(sweep) => line.sweep(sweep),
        Dynamic { steps, measured, reject_above, adapt, .. } => {
            line.flag(measured, "-D")
                .flag(reject_above.is_some(), &format!("-r{:.1}", reject_above.unwrap_or(0.0)));
            line.adaptation(adapt).push(steps.to_string())
        }
        Hybrid { steps, window, jump, temper, adapt } => {
            line.flag(temper.is_some(), &format!("{:.6}", temper.unwrap_or(0.0))).adaptation(adapt);
            line.push(if (window, jump) == (1, 1) {
                steps.to_string()
            } else {
                format!("{steps}:{window}{}", jumps(jump))
            })
        }
        HybridUntil { steps, max_ok, jump } => {
            line.push(format!("{steps}/{max_ok}{}", jumps(jump)))
        }
        Spiral { temper, steps, .. } => line.push(format!("{temper:.6} {steps}")),
        SliceAxis { sweep, shrinkage: None, .. } => line.sweep(sweep),
        SliceAxis { sweep, shrinkage: Some(by), .. } => {
            let threshold =
                if by.threshold == 0.0 { String::new() } else { format!("/{:.6}", by.threshold) };
            line.sweep(sweep).push(format!(
                "-s {}{}{threshold}",
                if by.to_rejected { "" } else { "-" },
                by.parts
            ))
        }
        SliceOver { sweep, refinements, refresh, .. } => {
            line.sweep(sweep).push_unless(refinements == 0, refinements.to_string());
            line.push_unless(refresh == 0.0, format!("{refresh:.5}"))
        }
        SliceBox(axes) => {
            line.flag(axes == SliceAxes::Steepest, "-g").flag(axes == SliceAxes::Steep, "-G")
        }
        SliceGaussian { by_energy } => line.flag(by_energy, "-e"),
        SliceOutside { steps, inside } if inside == steps => line.push(steps.to_string()),
        SliceOutside { steps, inside } => line.push(format!("{steps}/{inside}")),
        Plot | Level(None) | RadialHeatbath | Negate | Nuts | SimTemp | RandomDirection
        | NegateDirection | TemperedTransition | Anneal => line,
    }
}

fn spell_integrator(integrator: &Integrator) -> String {
    let first = if integrator.position_first { 'q' } else { 'p' };
    let direction = match integrator.direction {
        Direction::Forward => "",
        Direction::Reversed => " rev",
        Direction::Symmetric => " sym",
    };
    match integrator.method {
        Method::Leapfrog(1) => format!("leapfrog half{first}"),
        Method::Leapfrog(parts) => format!("leapfrog half{first} {parts}"),
        Method::Optimal2 => format!("opt2{direction} first{first}"),
        Method::General2(a2) => format!("gen2{direction} first{first} {:.15}", E(a2)),
        Method::Optimal4 => format!("opt4{direction}"),
    }
}
