//! Takes apart what joins formulas: `;`, and brms's `bf`, `lf`, `nlf`, `mvbind` and `set_rescor`.

use mixwell_data::Table;
use mixwell_language::design::{Argument, Kind, Node, Operator};

use crate::families::{Choice, Family};
use crate::priors::brms_name;
use crate::{Result, lacking};

/// The most formulas that may be joined.
const MOST_FORMULAS: usize = 100;

/// All that was said of one response.
#[derive(Clone)]
pub(crate) struct Stated {
    pub left: Node,
    /// The response's own formula, and then those of parameters.
    pub formulas: Vec<Formula>,
    /// Parameters with fixed values.
    pub constants: Vec<(String, Node)>,
    pub family: Option<Choice>,
}

#[derive(Clone)]
pub(crate) struct Formula {
    /// The response, or a parameter's name.
    pub left: Node,
    pub right: Node,
    pub is_nonlinear: bool,
    /// Whether a prior on the intercept is for the predictors at their means.
    pub is_centred: bool,
    /// Whether a factor keeps all its levels if there is no intercept.
    pub has_cell_means: bool,
    /// Terms for its errors, which a non-linear formula has no other place for.
    pub autocor: Option<Node>,
}

pub(crate) struct Statements {
    pub responses: Vec<Stated>,
    /// Whether residuals are correlated, and where that is said.
    pub rescor: Option<(bool, Node)>,
    /// Whether the responses were joined as in brms, which correlates their residuals by default.
    pub is_brms: bool,
    /// Whether the true values behind several `me` terms are correlated.
    pub mecor: bool,
}

impl Statements {
    /// `asked` are the families that were chosen apart from the text.
    pub fn parse(text: &str, table: &Table, asked: &[Choice]) -> Result<Self> {
        let mut all = Self { responses: Vec::new(), rescor: None, is_brms: false, mecor: true };
        for Argument { name, value } in Node::parse_statements(text)? {
            match name {
                Some(name) => all.option(&name, &value)?,
                None if value.split(Operator::Tilde).is_some()
                    && all.continues(&value, table, asked) =>
                {
                    all.parameters(&value, false)?
                }
                None => all.part(&value)?,
            }
        }
        let mut responses = Vec::new();
        for stated in std::mem::take(&mut all.responses) {
            all.is_brms |= spread(stated, &mut responses)?;
        }
        let mut formulas = responses.iter().flat_map(|it| &it.formulas);
        if let Some(extra) = formulas.nth(MOST_FORMULAS) {
            return Err(too_many(&extra.left));
        }
        Ok(Self { responses, ..all })
    }

    /// Whether a formula after `;` is for parameters of the response before it.
    fn continues(&self, formula: &Node, table: &Table, asked: &[Choice]) -> bool {
        let Some(last) = self.responses.last() else { return false };
        let is_parameter = |name: &str| {
            let mut slots = last.family.iter().chain(asked).flat_map(Choice::slots);
            let is_mentioned = |it: &Formula| it.right.names().iter().any(|(own, _)| *own == name);
            match table.get(name) {
                Some(_) => {
                    ["sigma", "shape"].contains(&name)
                        || slots.any(|it| it.parameter.is_some() && it.name == name)
                }
                None => {
                    Family::is_parameter(name)
                        || name.starts_with("mu")
                        || last.formulas.iter().any(is_mentioned)
                }
            }
        };
        formula.children()[0]
            .parts(Operator::Plus)
            .iter()
            .all(|it| it.name().is_some_and(is_parameter))
    }

    fn last(&mut self, place: &Node) -> Result<&mut Stated> {
        self.responses
            .last_mut()
            .ok_or_else(|| place.error("this must follow a response's formula"))
    }

    /// The place of the response that `name` spells.
    fn place_of(&self, name: &Node) -> Result<usize> {
        let is_it = |it: &Stated| {
            let value = it.left.split(Operator::Bar).map_or(&it.left, |sides| sides.0);
            brms_name(&value.to_string()) == brms_name(&name.to_string())
        };
        let place = self.responses.iter().position(is_it);
        place.ok_or_else(|| {
            name.error("no response before this has that name and a `bf(…)` of its own")
        })
    }

    /// A formula, or a sum of calls.
    fn part(&mut self, node: &Node) -> Result<()> {
        let node = node.bare();
        let arguments = if let Kind::Call(_, all) = &node.kind { &all[..] } else { &[] };
        match node.function() {
            Some("bf" | "brmsformula" | "mvbf" | "mvbrmsformula") => {
                let is_several = node.function().is_some_and(|it| it.starts_with("mv"));
                self.is_brms = true;
                for (place, Argument { name, value }) in arguments.iter().enumerate() {
                    match name.as_deref() {
                        None | Some("formula") if place == 0 || is_several => self.part(value)?,
                        None | Some("flist") => self.parameters(value, false)?,
                        Some(name) => self.option(name, value)?,
                    }
                }
                self.last(node).map(drop)
            }
            Some("lf" | "nlf") => self.parameters(node, false),
            Some("set_rescor") => {
                let [flag] = node.optional_arguments(["rescor"])?;
                self.option("rescor", flag.unwrap_or(&node.with(Kind::Truth(true))))
            }
            Some("set_nl") => {
                let [flag, parameter, response] =
                    node.optional_arguments(["nl", "dpar", "resp"])?;
                let is_nonlinear = flag.map_or(Ok(true), Node::truth)?;
                let stated = match response.map(|it| self.place_of(it)).transpose()? {
                    Some(place) => &mut self.responses[place],
                    None => self.last(node)?,
                };
                let place = parameter.map_or(Ok(0), |name| {
                    let is_it = |it: &Formula| {
                        brms_name(&it.left.to_string()) == brms_name(&name.to_string())
                    };
                    stated
                        .formulas
                        .iter()
                        .position(is_it)
                        .ok_or_else(|| name.error("this has no formula before here"))
                })?;
                stated.formulas[place].is_nonlinear = is_nonlinear;
                Ok(())
            }
            Some("set_mecor") => {
                self.mecor =
                    node.optional_arguments(["mecor"])?[0].map_or(Ok(true), Node::truth)?;
                Ok(())
            }
            Some("acformula") => self.option("autocor", node.arguments(["autocor"])?.0),
            _ if Choice::is_call(node) => self.option("family", node),
            _ => match node.parts(Operator::Plus)[..] {
                [_] => {
                    let formula = Formula::read(node, false)?;
                    if self.responses.len() == MOST_FORMULAS {
                        return Err(too_many(node));
                    }
                    let (left, formulas) = (formula.left.clone(), vec![formula]);
                    self.responses.push(Stated {
                        left,
                        formulas,
                        constants: Vec::new(),
                        family: None,
                    });
                    Ok(())
                }
                ref parts => parts.iter().try_for_each(|part| self.part(part)),
            },
        }
    }

    /// A formula such as `a + b ~ 1`, or a call that holds some.
    fn parameters(&mut self, node: &Node, is_nonlinear: bool) -> Result<()> {
        if let (Some(function @ ("lf" | "nlf" | "list")), Kind::Call(_, arguments)) =
            (node.function(), &node.kind)
        {
            let (formulas, options): (Vec<_>, Vec<_>) = arguments
                .iter()
                .partition(|it| matches!(it.name.as_deref(), None | Some("formula" | "flist")));
            // The response that `resp` names is last while these are read.
            let last = self.responses.len().saturating_sub(1);
            let named = options.iter().find(|it| it.name.as_deref() == Some("resp"));
            let place = named.map_or(Ok(last), |it| self.place_of(&it.value))?;
            let before =
                self.last(node).map(drop).map(|()| self.responses[place].formulas.len())?;
            self.responses.swap(place, last);
            for (number, formula) in formulas.iter().enumerate() {
                self.parameters(&formula.value, function == "nlf" && number == 0)?;
            }
            self.responses.swap(place, last);
            for formula in &mut self.responses[place].formulas[before..] {
                for Argument { name, value } in &options {
                    formula.set(name.as_deref().unwrap_or_default(), value)?;
                }
            }
            return Ok(());
        }
        let formula = Formula::read(node, is_nonlinear)?;
        for left in formula.left.parts(Operator::Plus) {
            let formulas = &mut self.last(node)?.formulas;
            if left.name().is_none() {
                let help = "for another response, add a `bf(…)` of its own";
                return Err(left.error("expected the name of a parameter").help(help));
            }
            if formulas.len() == MOST_FORMULAS {
                return Err(too_many(left));
            }
            formulas.push(Formula { left: left.clone(), ..formula.clone() });
        }
        Ok(())
    }

    fn option(&mut self, name: &str, value: &Node) -> Result<()> {
        match name {
            "rescor" => self.rescor = Some((value.truth()?, value.clone())),
            "nl" => self.last(value)?.formulas[0].is_nonlinear = value.truth()?,
            "center" | "cmc" | "autocor" => self.last(value)?.formulas[0].set(name, value)?,
            "family" => self.last(value)?.family = Some(Choice::read(value)?),
            // These change only how Stan computes.
            "decomp" | "sparse" | "loop" | "unused" => {}
            _ if self.responses.is_empty() => {
                return Err(value.error("a formula has `~` after its response, and `==` compares"));
            }
            _ => self.last(value)?.constants.push((name.into(), value.clone())),
        }
        Ok(())
    }
}

impl Formula {
    fn set(&mut self, option: &str, value: &Node) -> Result<()> {
        match option {
            "center" => self.is_centred = value.truth()?,
            "cmc" => self.has_cell_means = value.truth()?,
            "autocor" if value.function() == Some("~") => {
                self.autocor = Some(value.argument()?.clone())
            }
            "autocor" => return Err(value.error("expected a formula, as in ~ar(time, g)")),
            "decomp" | "sparse" | "loop" | "resp" | "dpar" => {}
            _ => return Err(lacking(value, &format!("`{option}` in a parameter's formula"))),
        }
        Ok(())
    }

    fn read(node: &Node, is_nonlinear: bool) -> Result<Self> {
        let (left, right) = node.bare().split(Operator::Tilde).ok_or_else(|| {
            let error = node.error("a formula has a response, one `~`, and its terms");
            error.help("write it as \"y ~ x + z\"")
        })?;
        Ok(Self {
            left: left.clone(),
            right: right.clone(),
            is_nonlinear,
            is_centred: true,
            has_cell_means: true,
            autocor: None,
        })
    }
}

fn too_many(place: &Node) -> mixwell_language::ModelError {
    place.error(format!("at most {MOST_FORMULAS} formulas can be joined"))
}

/// Adds `stated` to `all`: once for each response, if it has `mvbind`. Says whether it has.
fn spread(stated: Stated, all: &mut Vec<Stated>) -> Result<bool> {
    let (value, additions) =
        stated.left.split(Operator::Bar).map_or((&stated.left, None), |(a, b)| (a, Some(b)));
    if value.function() != Some("mvbind") {
        all.push(stated);
        return Ok(false);
    }
    for own in value.variadic([])?.0.into_iter().take(MOST_FORMULAS + 1) {
        let left = additions.map_or(own.clone(), |it| own.combine(Operator::Bar, it));
        all.push(Stated { left, ..stated.clone() });
    }
    Ok(true)
}
