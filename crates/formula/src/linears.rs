//! Sets up a response's predictors for writing: their names, their classes and the units of their priors.

use mixwell_data::Kind;
use mixwell_language::syntax::{Form, Syntax};

use crate::Result;
use crate::defaults::{BREADTH, Fidelity, Magnitudes, Scales, robust_spread};
use crate::families::Support;
use crate::link::Link;
use crate::predictor::{LOCATION, Predictor};
use crate::response::Response;
use crate::terms::{Linear, Term};
use crate::writer::Writer;

/// A response that is being written.
pub(crate) struct Draft<'a> {
    pub response: &'a Response,
    pub place: usize,
    /// With several responses, each one's name ends the names of its variables.
    pub suffix: String,
    /// What stands on the left of its likelihood.
    pub observed: Syntax,
    /// For each component of its family.
    pub sizes: Vec<Magnitudes>,
    pub linears: Vec<Linear<'a>>,
    /// Its residual standard deviation, if that was declared early.
    pub sigma: Option<Syntax>,
}

impl<'a> Draft<'a> {
    pub fn new(writer: &mut Writer, responses: &'a [Response], place: usize) -> Result<Self> {
        let (response, training) = (&responses[place], writer.training);
        let suffix =
            if responses.len() > 1 { format!("_{}", response.left.name()) } else { String::new() };
        let (observed, noise) = (observed(writer, response)?, writer.widening.noise(place));
        let sizes = response
            .choice
            .components
            .iter()
            .map(|it| Magnitudes::new(response, it.family, &training, noise));
        let (sizes, slots) = (sizes.collect::<Result<Vec<_>>>()?, response.choice.slots());
        let mut linears = Vec::new();
        for predictor in &response.predictors {
            let name = &predictor.parameter;
            let own = if name == LOCATION { suffix.clone() } else { format!("_{name}{suffix}") };
            let slot = slots.iter().find(|it| it.name == *name);
            let is_free =
                slot.is_none() && response.predictors.iter().any(|it| it.uses().contains(name));
            let mut scales = match slot {
                Some(slot) => {
                    Scales::new(response, predictor, slot, sizes[slot.component], &training)?
                }
                None => {
                    let unit = if is_free {
                        free_unit(writer, response, predictor, sizes[0])
                    } else {
                        1.0
                    };
                    Scales {
                        centre: 0.0,
                        unit,
                        link: if is_free { Link::Identity } else { Link::Logit },
                        breadth: BREADTH,
                    }
                }
            };
            if scales.link.is_unitless() && Fidelity::of(response) != Fidelity::Exact {
                scales.breadth *= 2.0;
            }
            // A column with blanks cannot stand as a dimension.
            let levels = match writer.gaps(&response.left)? {
                Some(_) => Syntax::list(response.classes.iter().map(|it| Syntax::text(it))),
                None => observed.clone(),
            };
            let classes = (response.support().has_baseline() && name == LOCATION).then_some(levels);
            linears.push(Linear {
                classes,
                is_free,
                ..Linear::new(response, place, predictor, own, scales)
            });
        }
        Ok(Self { response, place, suffix, observed, sizes, linears, sigma: None })
    }
}

/// The unit of a non-linear parameter: that of its prior, or else wide enough for the units of the
/// response, of any column, and of a slope in one.
fn free_unit(writer: &Writer, response: &Response, predictor: &Predictor, size: Magnitudes) -> f64 {
    let stated = writer.priors.whole(&[&predictor.parameter]);
    let numbers = stated.iter().flat_map(|it| it.distribution.children());
    let numbers =
        numbers.filter_map(|it| if let Form::Number(value) = it.form { Some(value) } else { None });
    if let Some(largest) = numbers.filter(|it| *it > 0.0).reduce(f64::max) {
        return largest / BREADTH;
    }
    let inputs =
        response.terms().filter(|it| matches!(it, Term::NonLinear(_))).flat_map(Term::inputs);
    let columns = inputs.filter_map(|it| writer.training.numbers(it).ok());
    let height = (size.level.abs() + size.noise).max(1.0);
    let largest = |most: f64, x: mixwell_system::Shared<f64>| {
        x.iter().fold(most.max(height / robust_spread(&x)), |most, it| most.max(it.abs()))
    };
    columns.fold(height, largest)
}

/// Classes are spelt out, unless a column's own levels are the same and the model language would take them so.
fn observed(writer: &mut Writer, response: &Response) -> Result<Syntax> {
    let (value, classes, support) = (&response.left.value, &response.classes, response.support());
    if support.is_vector() {
        let columns = Vec::from_iter(response.left.columns.iter());
        return Ok(writer.columns("Y", &columns)?.at(value.span));
    }
    let is_indicator = support == Support::TwoClasses && *classes == ["0", "1"];
    if classes.is_empty()
        || (is_indicator
            && (value.name().is_some() || !writer.training.expression(value)?.is_labelled()))
    {
        return writer.value(value);
    }
    let has_gaps = writer.gaps(&response.left)?.is_some();
    let column = value.name().filter(|name| Writer::is_plain(name));
    let stands_alone =
        column.and_then(|name| writer.training.kept.get(name)).is_some_and(|column| {
            let suits = match support {
                Support::TwoClasses => column.is_text(),
                Support::OrderedClasses => column.kind() != Kind::Text,
                _ => true,
            };
            suits && column.levels().labels() == classes
        });
    if stands_alone {
        return writer.value(value);
    }
    let classes = Syntax::list(classes.iter().map(|class| Syntax::text(class)));
    let factor = Syntax::call("factor", [writer.levels(value)?, classes]).at(value.span);
    if has_gaps {
        // Only the observed line may read a column with blanks.
        return Ok(factor);
    }
    let column = value.columns(writer.training.kept)?[0];
    Ok(writer.data(&format!("{column}_class"), factor))
}
