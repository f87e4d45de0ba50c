//! The values at which an effect is drawn.

use mixwell_analysis::effects::{Axis, Effects};
use mixwell_analysis::prediction::Groups;
use mixwell_data::{Kind, number_label};
use mixwell_run::{Error, Result};
use mixwell_stats::quantiles;

use super::predictors::is_factor;
use super::{Form, asking};
use crate::plot::subject::Subject;
use crate::plot::{MAX_SERIES, Request};

const MOST_LEVELS: usize = 40;
/// A curve is probed at this many steps in a few draws, and drawn with as few of them as follow it to
/// within a share of its height, but with no fewer than this.
const PROBES: usize = 1_024;
const PROBE_DRAWS: usize = 6;
const TOLERANCE: f64 = 0.003;
const FEWEST_STEPS: usize = 16;
/// The points on each side of a surface, and along a curve that cannot be probed. A process costs
/// the cube of its points.
const SIDE: usize = 41;
const PROCESS_SIDE: usize = 15;

/// A predictor, and the values that it is given in turn.
pub(super) struct Sweep {
    pub axis: Axis,
    /// Whether each row of the data has one of the values, or none that is near.
    pub is_factor: bool,
    /// For a column of times, some of them to mark its axis with.
    pub ticks: Vec<(f64, String)>,
    /// A sentence on any levels that are left out.
    pub note: String,
}

impl Sweep {
    pub fn numbers(&self) -> &[f64] {
        self.axis.numbers.as_deref().unwrap_or_default()
    }
}

/// The sweeps of a term's columns, then of the others that are given values, and how to draw them.
pub(super) fn sweeps(
    subjects: &[Subject],
    names: &[String],
    survival: bool,
    request: &Request,
) -> Result<(Vec<Sweep>, Form)> {
    let (subject, mut sweeps) = (&subjects[0], Vec::new());
    let model = subject.model;
    let given =
        |name: &String| request.at.iter().find(|(own, _)| own == name).map(|(_, values)| values);
    let few =
        |name: &String| Axis::grid(model, name, None).is_ok_and(|it| it.len() <= MAX_SERIES.min(5));
    let form = match names {
        _ if survival => Form::Survival,
        [first, ..] if is_factor(subject, first) => Form::Levels,
        [_, second, ..]
            if !is_factor(subject, second) && given(second).is_none() && !few(second) =>
        {
            Form::Surface
        }
        _ => Form::Curves,
    };
    let along = match form {
        Form::Curves => 1,
        Form::Surface => 2,
        _ => 0,
    };
    let others = request.at.iter().map(|(name, _)| name).filter(|name| !names.contains(name));
    for (place, name) in names.iter().chain(others).enumerate() {
        if !model.predictors().contains(&name.as_str()) {
            return Err(super::predictors::unknown(subject, name));
        }
        let is_factor = is_factor(subject, name) || (place >= along && few(name));
        let mut note = String::new();
        let axis = match given(name) {
            Some(values) if place < along => {
                let mut points = Axis::stated(model, name, values)?.numbers.unwrap_or_default();
                points.sort_unstable_by(f64::total_cmp);
                points.dedup();
                if points.len() < 2 {
                    return Err(Error::invalid(format!(
                        "to be drawn along, `{name}` needs two or more values"
                    )));
                }
                Axis::of_numbers(name, points)
            }
            Some(values) => Axis::stated(model, name, values)?,
            None if place < along => Axis::grid(
                model,
                name,
                Some(if along == 2 && is_process(subject, names) { PROCESS_SIDE } else { SIDE }),
            )?,
            None if is_factor => {
                let all = Axis::grid(model, name, None)?;
                if all.len() > MOST_LEVELS {
                    note =
                        format!("Shows the first {MOST_LEVELS} of {} levels of {name}.", all.len());
                }
                if note.is_empty() {
                    all
                } else {
                    Axis::stated(model, name, &all.labels[..MOST_LEVELS])?
                }
            }
            None => {
                note = format!("{name} is at its 10th, 50th and 90th percentiles.");
                typical_values(subject, name)?
            }
        };
        let mut ticks = Vec::new();
        if matches!(subject.table().column(name)?.kind(), Kind::Time(_)) {
            let Axis { labels, numbers, .. } = Axis::grid(model, name, None)?;
            ticks.extend(numbers.into_iter().flatten().zip(labels));
        }
        sweeps.push(Sweep { axis, is_factor, ticks, note });
    }
    // Unknowns that are drawn afresh make each point slow, and a probe too rough to read.
    let is_latent = subjects.iter().any(|own| {
        own.line.latent_by_row
            || is_process(own, names)
            || (!own.model.is_serial() && !own.model.optional_predictors().is_empty())
    });
    if form == Form::Curves && !is_latent && given(&names[0]).is_none_or(|values| values.len() == 2)
    {
        sweeps[0].axis = fine_enough(subjects, &sweeps, request)?;
    }
    Ok((sweeps, form))
}

/// Whether any of the columns is an input of a process, which is drawn afresh at each new point.
pub(super) fn is_process(subject: &Subject, names: &[String]) -> bool {
    subject.model.process_inputs().iter().any(|input| names.iter().any(|name| name == input))
}

fn typical_values(subject: &Subject, name: &str) -> Result<Axis> {
    let mut values = subject.table().column(name)?.numbers()?.to_vec();
    values.retain(|value| !value.is_nan());
    let exact = quantiles(&mut values, [0.1, 0.5, 0.9]);
    let place = ((exact[2] - exact[0]).max(1e-300).log10().floor() - 1.0).min(300.0);
    let round = |x: f64| match place < 0.0 {
        true => mixwell_text::round_decimals(x, -place as usize),
        false => x.round(),
    };
    // Rounding must not take a value to where a term has none.
    let [low, high] = quantiles(&mut values, [0.0, 1.0]);
    let mut points =
        Vec::from(exact.map(|x| if (low..=high).contains(&round(x)) { round(x) } else { x }));
    points.dedup();
    Axis::stated(subject.model, name, &Vec::from_iter(points.into_iter().map(number_label)))
}

/// The points along the first sweep at which straight lines follow every curve.
fn fine_enough(subjects: &[Subject], sweeps: &[Sweep], request: &Request) -> Result<Axis> {
    let (name, ends) = (&sweeps[0].axis.name, sweeps[0].numbers());
    let (low, high) = (ends[0], ends[ends.len() - 1]);
    if low == high {
        return Ok(sweeps[0].axis.clone());
    }
    let point = |step: usize| match step as f64 / PROBES as f64 {
        share if request.look.log[0] && low > 0.0 => (low * (high / low).powf(share)).min(high),
        share => (low + (high - low) * share).min(high),
    };
    let probe = Axis::of_numbers(name, (0..=PROBES).map(point).collect());
    let mut curves: Vec<Vec<f64>> = Vec::new();
    for subject in subjects.iter().filter(|own| own.model.predictors().contains(&name.as_str())) {
        let known = subject.model.predictors();
        let others =
            sweeps[1..].iter().map(|it| &it.axis).filter(|it| known.contains(&it.name.as_str()));
        let axes =
            Vec::from_iter([&probe].into_iter().chain(others.filter(|it| it.len() <= MAX_SERIES)));
        let mut effects =
            Effects { draws: Some(PROBE_DRAWS), work: Some(0), ..asking(request, &axes) };
        // A curve over new groups has the bends of a typical group's, smoothed.
        effects.estimand.groups = effects.estimand.groups.filter(|it| *it != Groups::New);
        let lines = effects.compute(subject.fit)?.lines;
        let each = lines.len() / probe.len();
        for (other, draw) in
            (0..each).flat_map(|other| (0..lines[0].draws.len()).map(move |it| (other, it)))
        {
            curves.push(
                lines.iter().skip(other).step_by(each).map(|line| line.draws[draw]).collect(),
            );
        }
    }
    if request.look.log[1] {
        curves.iter_mut().flatten().for_each(|height| *height = height.ln());
    }
    let heights = || curves.iter().flatten().copied().filter(|height| height.is_finite());
    let slack =
        TOLERANCE * (heights().fold(f64::MIN, f64::max) - heights().fold(f64::MAX, f64::min));
    let strays = |from: usize, to: usize| {
        let chord = |curve: &[f64], at: usize| {
            curve[from] + (curve[to] - curve[from]) * (at - from) as f64 / (to - from) as f64
        };
        curves.iter().any(|curve| {
            (from + 1..to)
                .any(|at| (curve[at] - chord(curve, at)).abs() > slack.max(1e-12 * curve[at].abs()))
        })
    };
    let (mut kept, mut pending) = (vec![0_usize], vec![PROBES]);
    while let Some(&to) = pending.last() {
        let from = kept[kept.len() - 1];
        if to - from > PROBES / FEWEST_STEPS || strays(from, to) {
            pending.push(from.midpoint(to));
        } else {
            kept.extend(pending.pop());
        }
    }
    Ok(Axis::of_numbers(name, kept.into_iter().map(point).collect()))
}
