//! Reads a smooth's arguments, with mgcv's defaults. Every mistake is found here.

use std::ops::Range;

use mixwell_system::Shared;

use super::thin_plate::monomials;
use crate::design::moments::sorted;
use crate::design::points::distinct_rows;
use crate::design::{Expression, Node, Training, numbers_of, require_room, slices};
use crate::error::Result;

/// The most inputs of one smooth.
const MOST_INPUTS: usize = 4;
/// The most functions in one margin.
const LARGEST_K: usize = 400;
/// The most products of the margins' functions.
const WIDEST: usize = 1_000;
/// The highest order of a derivative or a difference.
const HIGHEST_ORDER: usize = 4;

pub(super) struct Request {
    pub sources: Vec<Expression>,
    /// In the fitted rows.
    pub values: Vec<Shared<f64>>,
    pub margins: Vec<Wanted>,
}

/// One margin.
pub(super) struct Wanted {
    pub kind: Kind,
    pub inputs: Range<usize>,
    /// mgcv's `k`.
    pub size: usize,
    /// The distinct values in order, if there is one input.
    pub distinct: Vec<f64>,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    ThinPlate { order: usize },
    Cubic,
    Cyclic,
    PSpline { degree: usize, differences: usize },
}

impl Wanted {
    /// The number of its functions.
    pub fn width(&self) -> usize {
        self.size - usize::from(matches!(self.kind, Kind::Cyclic))
    }

    /// How many of them have no penalty, the constant included.
    pub fn null(&self) -> usize {
        match self.kind {
            Kind::ThinPlate { order } => monomials(self.inputs.len(), order).len(),
            Kind::Cubic => 2,
            Kind::Cyclic => 1,
            Kind::PSpline { differences, .. } => differences,
        }
    }

    fn least_size(&self) -> usize {
        match self.kind {
            Kind::Cyclic => 4,
            Kind::PSpline { degree, differences } => degree.max(differences) + 1,
            _ => self.null() + 1,
        }
    }

    fn usual_size(&self) -> usize {
        match self.kind {
            Kind::ThinPlate { .. } => self.null() + [8, 27, 100, 100][self.inputs.len() - 1],
            _ => 10,
        }
    }
}

/// The whole numbers of an argument, from -1 to `most`. `NA` gives none.
fn whole_numbers(node: Option<&Node>, most: usize, training: &Training) -> Result<Vec<i64>> {
    let Some(node) = node.filter(|it| it.name() != Some("NA")) else { return Ok(Vec::new()) };
    let whole = |&value: &f64| match value.fract() == 0.0 && (-1.0..=most as f64).contains(&value) {
        true => Ok(value as i64),
        false => Err(node.error(format!("expected a whole number, at most {most}"))),
    };
    training.vector(node)?.iter().map(whole).collect()
}

fn kind(call: &Node, name: &str, inputs: usize, orders: &[i64]) -> Result<Kind> {
    let order = |place: usize| usize::try_from(*orders.get(place).or(orders.first())?).ok();
    let kind = match name {
        // As in mgcv, an order that is too low for the dimension stands for the default.
        "tp" => Kind::ThinPlate {
            order: order(0).filter(|order| 2 * order > inputs).unwrap_or(inputs.div_ceil(2) + 1),
        },
        "cr" => Kind::Cubic,
        "cc" => Kind::Cyclic,
        "ps" if order(1) == Some(0) => {
            return Err(call.error("the penalty's order in `m` must be at least 1"));
        }
        "ps" => {
            Kind::PSpline { degree: order(0).unwrap_or(2) + 1, differences: order(1).unwrap_or(2) }
        }
        _ => {
            let problem = format!("there is no basis \"{name}\"");
            return Err(call.error(problem).help("`bs` is \"tp\", \"cr\", \"cc\" or \"ps\""));
        }
    };
    if orders.len() > if name == "ps" { 2 } else { 1 } {
        return Err(call.error(format!("`m` has too many values for a \"{name}\" basis")));
    }
    if inputs > 1 && name != "tp" {
        let problem = format!("a \"{name}\" basis takes one column");
        return Err(call.error(problem).help("for several, use bs = \"tp\" or t2(…)"));
    }
    Ok(kind)
}

/// The distinct values in order. With a period, they are wrapped into it and joined by its ends.
fn distinct_values(values: &[f64], period: Option<[f64; 2]>) -> Vec<f64> {
    let mut all = match period {
        Some(ends) => sorted(
            &values.iter().map(|&x| super::cubic::wrapped(x, ends)).chain(ends).collect::<Vec<_>>(),
        ),
        None => sorted(values),
    };
    all.dedup();
    all
}

impl Request {
    pub fn read(call: &Node, training: &Training) -> Result<Option<Self>> {
        let states_basis = matches!(&call.kind, crate::design::Kind::Call(_, all) if all.iter().any(|it| it.name.as_deref() == Some("bs")));
        let is_tensor = call.function() == Some("t2");
        if !(is_tensor || call.function() == Some("s") && states_basis) {
            return Ok(None);
        }
        // As in mgcv, a smooth is made from the fitted rows alone.
        let training = &Training::of(training.kept);
        let (inputs, [k, bs, m, knots]) = call.variadic(["k", "bs", "m", "knots"])?;
        if inputs.len() > MOST_INPUTS {
            return Err(call.error(format!("a smooth takes at most {MOST_INPUTS} columns")));
        }
        let sources = training.expressions(&inputs)?;
        let values = numbers_of(&sources, training.kept)?;
        let columns = slices(&values);
        if let Some(place) = columns.iter().position(|it| it.iter().all(|x| *x == it[0])) {
            return Err(inputs[place]
                .error(format!("`{}` is constant, so it has no smooth", inputs[place])));
        }
        let (count, each) = if is_tensor { (inputs.len(), 1) } else { (1, inputs.len()) };
        let names = bs.map_or(Ok(vec!["cr".into()]), |bs| training.labels(bs))?;
        let sizes = whole_numbers(k, LARGEST_K, training)?;
        let orders = whole_numbers(m, HIGHEST_ORDER, training)?;
        let lens = [
            ("bs", names.len()),
            ("k", sizes.len()),
            ("m", if is_tensor { orders.len() } else { 0 }),
        ];
        if let Some((name, len)) = lens.iter().find(|(_, len)| *len > 1 && *len != count) {
            return Err(
                call.error(format!("`{name}` has {len} values, where one or {count} would fit"))
            );
        }
        let period = knots.map(|knots| match training.vector(knots)?[..] {
            _ if !names.iter().any(|name| name == "cc") => {
                Err(knots.error("only a \"cc\" basis takes `knots`"))
            }
            [low, high] if low < high && (high - low).is_finite() => Ok([low, high]),
            _ => Err(knots.error("`knots` must be the two ends of the period, as in c(0, 24)")),
        });
        let period = period.transpose()?;
        let margin = |place: usize| {
            let orders =
                if is_tensor && orders.len() > 1 { &orders[place..=place] } else { &orders[..] };
            let kind = kind(call, &names[place % names.len()], each, orders)?;
            let (distinct, available) = match each {
                1 => {
                    let all = distinct_values(
                        columns[place],
                        period.filter(|_| matches!(kind, Kind::Cyclic)),
                    );
                    let count = all.len();
                    (all, count)
                }
                _ => (Vec::new(), distinct_rows(&columns).len()),
            };
            let mut wanted = Wanted { kind, inputs: place..place + each, size: 0, distinct };
            let stated = sizes.get(place).or(sizes.first()).and_then(|&k| usize::try_from(k).ok());
            let usual = if is_tensor { 5 } else { wanted.usual_size() };
            wanted.size = stated.unwrap_or(usual.min(available)).max(wanted.least_size());
            if wanted.size <= available {
                return Ok(wanted);
            }
            let of = if is_tensor { format!(" of `{}`", inputs[place]) } else { String::new() };
            let error = call.error(format!(
                "`{call}` needs {} distinct values{of}, and the data have {available}",
                wanted.size
            ));
            Err(if available < wanted.least_size() {
                error
            } else {
                error.help("use a smaller `k`")
            })
        };
        let margins = (0..count).map(margin).collect::<Result<Vec<_>>>()?;
        require_room(call, margins.iter().map(Wanted::width).product(), WIDEST, training)?;
        let null: usize = margins.iter().map(Wanted::null).product();
        if is_tensor && distinct_rows(&columns).len() <= null {
            return Err(call.error(format!("`{call}` needs more than {null} distinct rows")));
        }
        Ok(Some(Self { sources, values, margins }))
    }

    /// The places among the margins' products of the null space, which starts with the constant, and
    /// then of each penalty's block, in mgcv's order.
    pub fn blocks(&self) -> Vec<Vec<usize>> {
        let mut blocks = vec![vec![0]];
        for margin in &self.margins {
            let (null, width) = (margin.null(), margin.width());
            let times = |own: Range<usize>| {
                blocks.iter().map(move |block| {
                    block.iter().flat_map(|at| own.clone().map(move |it| at * width + it)).collect()
                })
            };
            blocks = times(null..width).chain(times(0..null)).collect();
        }
        blocks.rotate_right(1);
        blocks
    }
}
