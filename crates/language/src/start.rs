//! Starting values, given in the user's own parameters.

use foldhash::HashMap;
use mixwell_graph::{Expr, Graph, Plan, plain};

use crate::error::{ModelError, Result, listed};
use crate::lower::{Bounds, Frame, Law, Lowerer, assembled};
use crate::program::Piece;
use crate::{Model, Variable};

impl Model {
    /// The [plain](crate::Coordinates::Plain) coordinates that give these values, and `None` for
    /// the rest. A name such as `theta` sets every element, and one such as `theta[A]` sets one.
    pub fn initial_point(&self, values: &[(String, f64)]) -> Result<Vec<Option<f64>>> {
        if values.is_empty() {
            return Ok(vec![None; self.dim()]);
        }
        let (given, program, graph) = (self.given(values)?, self.program(), Graph::new());
        let mut lowerer = Lowerer::of_draws(&graph, program, None);
        let (bounds, mut point) = (lowerer.bounds(self.options()), Vec::new());
        for (index, variable) in self.variables()[..program.parameters.len()].iter().enumerate() {
            let Inverse { pieces, ends, outputs, supports, width } =
                inverse(&mut lowerer, &bounds, index);
            let own = &given[variable.range()];
            let outputs = plain::evaluate(&graph, &outputs, &given, &[]);
            for (outcome, values) in own.chunks(width.0).enumerate() {
                let free = &outputs[0][outcome * width.1..][..width.1];
                let set = values.iter().filter(|value| !value.is_nan()).count();
                if set > 0
                    && (outputs[1][outcome] == 0.0
                        || set < width.0
                        || free.iter().any(|it| !it.is_finite()))
                {
                    let covers =
                        |it: &Piece| it.places().is_none_or(|it| it.contains(&(outcome as u32)));
                    let piece = pieces.iter().position(covers).unwrap_or(0);
                    let name = if width.0 == 1 {
                        variable.names().swap_remove(outcome)
                    } else {
                        variable.name.clone()
                    };
                    let support = &supports[piece];
                    let error = ModelError::at(
                        pieces[piece].law.span,
                        format!("`{name}` cannot start there"),
                    );
                    let place = pieces[piece]
                        .places()
                        .and_then(|all| all.iter().position(|&it| it as usize == outcome));
                    let limits = ends[piece].map(|end| {
                        Some(
                            plain::evaluate(&graph, &[end?], &given, &[])[0]
                                [place.unwrap_or(outcome)],
                        )
                    });
                    return Err(error.shown_in(self.text()).help(match support {
                        _ if set < width.0 => "give all its elements, or none".into(),
                        _ if outputs[1][outcome] != 0.0
                            && let Some(advice) = breach(values[0], limits) =>
                        {
                            advice
                        }
                        _ if width.1 == 0 => format!("it must be {support}"),
                        _ if support.contains(" bound") => {
                            format!("it must be {support}; give the parameters in its bounds too")
                        }
                        _ => format!("it must be {support}, and not on an edge"),
                    }));
                }
                point.extend(free.iter().map(|&free| (set > 0).then_some(free)));
            }
        }
        Ok(point)
    }

    /// The plan of the plain coordinates of a draw's parameters. They are not finite where a value is
    /// not one that its parameter can start from.
    pub fn plain_coordinates(&self) -> Plan {
        let (program, graph) = (self.program(), Graph::new());
        let mut lowerer = Lowerer::of_draws(&graph, program, None);
        let bounds = lowerer.bounds(self.options());
        let free = |index| inverse(&mut lowerer, &bounds, index).outputs[0];
        let all: Vec<_> = (0..program.parameters.len()).map(free).collect();
        Plan::new(&graph, &[graph.concat(&all)])
    }

    /// The parameters of a draw, with NaN where no value is given.
    fn given(&self, values: &[(String, f64)]) -> Result<Vec<f64>> {
        let parameters = &self.variables()[..self.program().parameters.len()];
        let squeezed = |name: &str| name.replace([' ', '"', '\'', '`'], "");
        let names: Vec<String> = parameters.iter().flat_map(Variable::names).collect();
        let loose = names.iter().map(|name| squeezed(name)).zip(0..);
        let places: HashMap<String, usize> = loose.chain(names.iter().cloned().zip(0..)).collect();
        let mut given = vec![f64::NAN; names.len()];
        for (name, value) in values {
            let whole =
                parameters.iter().find(|variable| variable.name == *name).map(Variable::range);
            let one =
                places.get(name).or_else(|| places.get(&squeezed(name))).map(|&at| at..at + 1);
            let Some(range) = whole.or(one) else {
                let wholes = || parameters.iter().map(|variable| variable.name.as_str());
                let known = wholes().chain(names.iter().map(String::as_str));
                let error = ModelError::new(format!(
                    "no parameter is called `{name}`, so it has no starting value"
                ));
                return Err(error.suggest(
                    name,
                    known,
                    format!("the parameters are {}", listed(wholes())),
                ));
            };
            if !value.is_finite() {
                return Err(ModelError::new(format!(
                    "the starting value of `{name}` must be finite"
                )));
            }
            given[range].fill(*value);
        }
        Ok(given)
    }
}

/// From one parameter's value back to its plain coordinates.
struct Inverse<'g> {
    pieces: Vec<Piece>,
    /// For each piece, the bounds from the data, and its support in words.
    ends: Vec<[Option<Expr<'g>>; 2]>,
    supports: Vec<String>,
    /// The coordinates, and whether the prior allows each outcome.
    outputs: [Expr<'g>; 2],
    /// The elements and the coordinates of one outcome.
    width: (usize, usize),
}

fn inverse<'g>(lowerer: &mut Lowerer<'_, 'g>, bounds: &Bounds<'g>, index: usize) -> Inverse<'g> {
    let (pieces, ends) = lowerer.bounded_pieces(bounds, index);
    if lowerer.program.parameters[index].discrete.is_some() {
        let (supports, width) = (vec!["left out, since it is summed over".into()], (1, 0));
        let never = lowerer.g.scalar(0.0).broadcast(lowerer.parameter(index).len());
        return Inverse { pieces, ends, supports, outputs: [lowerer.g.data([]), never], width };
    }
    let (mut free, mut allowed, mut supports, mut width) =
        (Vec::new(), Vec::new(), Vec::new(), (1, 1));
    for (piece, &ends) in pieces.iter().zip(&ends) {
        let value = lowerer.parameter(index);
        let value = piece.places().map_or(value, |places| value.gather(&places));
        let own = match lowerer.law(Frame::NONE, &piece.law, piece.chosen().as_deref()) {
            Law::Each(each) => {
                let eased = lowerer.walls_of(bounds, index).map(|it| it.unconstrain(value));
                (
                    eased.unwrap_or_else(|| each.unconstrain_within(value, ends)),
                    each.allows(value),
                    each.describe_support(),
                )
            }
            // A joint prior for some elements puts no bounds on them, so each can be given alone.
            Law::Joint(joint) if piece.cover.is_some() => {
                (value, lowerer.g.scalar(1.0).broadcast(value.len()), joint.describe_support())
            }
            Law::Joint(joint) => {
                width = (joint.value_len(), joint.free_len());
                (joint.unconstrain(value), joint.allows(value), joint.describe_support())
            }
        };
        free.push(own.0);
        allowed.push(own.1);
        supports.push(own.2);
    }
    let outputs = [&free, &allowed].map(|parts| assembled(lowerer.g, &pieces, parts));
    Inverse { pieces, ends, supports, outputs, width }
}

/// What to say if `value` is not between the bounds that the data put on it.
fn breach(value: f64, limits: [Option<f64>; 2]) -> Option<String> {
    Some(match limits {
        _ if limits.iter().flatten().any(|limit| limit.is_nan()) => {
            "the data bound it in terms of other parameters; give those too".into()
        }
        [Some(lower), _] if value <= lower => {
            format!("the data are impossible unless it is above {lower}")
        }
        [_, Some(upper)] if value >= upper => {
            format!("the data are impossible unless it is below {upper}")
        }
        _ => return None,
    })
}
