//! A family as it is asked for: `poisson`, `binomial(link = "probit")` or `mixture(gaussian, student)`.

use std::fmt;

use mixwell_language::ModelError;
use mixwell_language::design::{Argument, Kind, Node};
use mixwell_language::syntax::Span;

use super::{ALL, Family, Parameter, Support};
use crate::link::Link;
use crate::{Result, lacking};

/// The most components of a mixture.
const MOST_COMPONENTS: usize = 20;

/// The families that only brms has.
const LACKING: [&str; 7] = [
    "gen_extreme_value",
    "logistic_normal",
    "discrete_weibull",
    "com_poisson",
    "xbeta",
    "dirichlet2",
    "custom_family",
];

/// One family, or the components of a mixture.
#[derive(Debug, Clone)]
pub(crate) struct Choice {
    pub components: Vec<Component>,
    /// Whether the components' intercepts increase, which tells like components apart.
    pub ordered: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Component {
    pub family: Family,
    pub link: Link,
    /// Those of its other parameters.
    links: Vec<Link>,
    /// Whether an ordinal model's cutpoints are evenly spaced.
    pub equidistant: bool,
    /// The class that the others are compared with, if it is not the first.
    pub baseline: Option<Node>,
    /// The locations of the other classes, if each has a predictor of its own.
    pub locations: Vec<String>,
}

/// A parameter of the response's distribution.
#[derive(Debug, Clone)]
pub(crate) struct Slot {
    /// As in `sigma`, or `sigma2` in a mixture.
    pub name: String,
    pub component: usize,
    pub link: Link,
    /// None for a location.
    pub parameter: Option<&'static Parameter>,
}

fn plain(name: &str) -> String {
    name.replace(['_', '.', ' ', '-'], "").to_lowercase()
}

fn word(node: &Node) -> Option<&str> {
    match &node.kind {
        Kind::Text(name) | Kind::Name(name) => Some(name),
        _ => node.function(),
    }
}

fn find(name: &str) -> Option<Family> {
    let wanted = plain(name);
    let is_it = |it: &&(_, &super::Definition)| {
        plain(it.1.name) == wanted || it.1.aliases.contains(&&*wanted)
    };
    ALL.iter().find(is_it).map(|it| it.0)
}

impl Choice {
    pub fn of(family: Family) -> Self {
        Self { components: vec![Component::of(family)], ordered: false }
    }

    /// Reads `text`, which stands at `offset` in the user's: one choice, or a `list` of them.
    pub fn parse_all(text: &str, offset: usize) -> Result<Vec<Self>> {
        if text.trim().is_empty() {
            return Err(ModelError::at(Span::new(offset, offset), "the family's name is empty"));
        }
        // The replacement keeps every place, and lets "negative binomial" read as one name.
        let (name, rest) = text.split_at(text.find('(').unwrap_or(text.len()));
        let node = Node::parse(&format!("{}{rest}", name.replace([' ', '-'], "_")), offset)?;
        match node.function() {
            Some("list") => node.variadic([])?.0.into_iter().map(Self::read).collect(),
            _ => Ok(vec![Self::read(&node)?]),
        }
    }

    /// Whether `node` is a call that names a family.
    pub fn is_call(node: &Node) -> bool {
        node.function()
            .is_some_and(|it| ["mixture", "brmsfamily"].contains(&it) || find(it).is_some())
    }

    pub fn read(node: &Node) -> Result<Self> {
        if node.function() != Some("mixture") {
            return Ok(Self { components: vec![Component::read(node)?], ordered: false });
        }
        let (parts, [counts, order]) = node.variadic(["nmix", "order"])?;
        let counts =
            counts.map(|it| if it.function() == Some("c") { it.children() } else { vec![it] });
        let mut components = Vec::new();
        for (place, part) in parts.iter().enumerate() {
            let count = match counts.as_ref().map(|all| &all[place % all.len().max(1)..]) {
                None => 1,
                Some([Node { kind: Kind::Number(count @ 1.0..), .. }, ..]) => *count as usize,
                Some(_) => return Err(node.error("`nmix` counts the copies of each component")),
            };
            let component = Component::read(part)?;
            let (family, support) = (component.family, component.family.definition().support);
            let is_plain =
                support.is_continuous() || matches!(support, Support::Counts | Support::Successes);
            if !is_plain || family == Family::Cox || family.is_delayed() {
                return Err(lacking(part, &format!("a mixture of the {family} family")));
            }
            components.extend(vec![component; count.min(MOST_COMPONENTS + 1)]);
        }
        if !(2..=MOST_COMPONENTS).contains(&components.len()) {
            return Err(node.error(format!("a mixture has from 2 to {MOST_COMPONENTS} components")));
        }
        let ordered = match order.map(|it| (word(it), it.truth())) {
            None => components.iter().all(|it| it.family == components[0].family),
            Some((Some("mu"), _) | (_, Ok(true))) => true,
            Some((Some("none"), _) | (_, Ok(false))) => false,
            Some(_) => return Err(node.error("`order` is \"mu\" or \"none\"")),
        };
        Ok(Self { components, ordered })
    }

    pub fn is_mixture(&self) -> bool {
        self.components.len() > 1
    }

    /// Every parameter: each component's location, and then its others.
    pub fn slots(&self) -> Vec<Slot> {
        let mut slots = Vec::new();
        for (component, own) in self.components.iter().enumerate() {
            let number =
                if self.is_mixture() { (component + 1).to_string() } else { String::new() };
            let usual = own.locations.is_empty().then(|| format!("mu{number}"));
            for name in usual.into_iter().chain(own.locations.clone()) {
                slots.push(Slot { name, component, link: own.link, parameter: None });
            }
            for (parameter, &link) in own.family.definition().parameters.iter().zip(&own.links) {
                let name = format!("{}{number}", parameter.name);
                slots.push(Slot { name, component, link, parameter: Some(parameter) });
            }
        }
        slots
    }
}

impl Component {
    fn of(family: Family) -> Self {
        let definition = family.definition();
        let links = definition.parameters.iter().map(|it| it.link).collect();
        Self {
            family,
            link: definition.links[0],
            links,
            equidistant: false,
            baseline: None,
            locations: Vec::new(),
        }
    }

    fn read(node: &Node) -> Result<Self> {
        let (named, arguments) = match &node.kind {
            Kind::Call(_, all) if node.function() == Some("brmsfamily") && !all.is_empty() => {
                (&all[0].value, &all[1..])
            }
            Kind::Call(_, all) => (node, &all[..]),
            _ => (node, &[][..]),
        };
        let name = word(named).map_or_else(|| named.to_string(), String::from);
        let Some(family) = find(&name) else {
            if LACKING.contains(&&*name) {
                return Err(lacking(named, &format!("the {name} family")));
            }
            let names: Vec<&str> = ALL.iter().map(|(_, it)| it.name).collect();
            let help = format!("the families are {}", names.join(", "));
            return Err(named
                .error(format!("no family is called `{}`", name.trim_matches('_')))
                .help(help));
        };
        let (mut component, definition) = (Self::of(family), family.definition());
        // `probit` names a family and its link.
        let implied = definition.links.iter().find(|link| link.name() == plain(&name));
        component.link = implied.copied().unwrap_or(component.link);
        for Argument { name, value } in arguments {
            let name = name.as_deref().unwrap_or("link");
            let is_its_link = |it: &Parameter| name.strip_prefix("link_") == Some(it.name);
            match (name, word(value), definition.parameters.iter().position(is_its_link)) {
                ("link", ..) => {
                    component.link = link(value, definition.links, &format!("the {family} family"))?
                }
                (.., Some(place)) => {
                    let own = &definition.parameters[place];
                    let others =
                        if own.link == Link::Logit { Link::CHANCE } else { Link::POSITIVE };
                    let links = Vec::from_iter(
                        [own.link]
                            .into_iter()
                            .chain(others.iter().copied().filter(|it| *it != own.link)),
                    );
                    component.links[place] = link(value, &links, &format!("`{}`", own.name))?;
                }
                ("threshold", Some(kind @ ("flexible" | "equidistant")), _) => {
                    component.equidistant = kind == "equidistant"
                }
                ("refcat", ..) if definition.support.has_baseline() && value.name().is_none() => {
                    component.baseline = Some(value.clone())
                }
                ("threshold" | "refcat" | "bhaz", ..) => {
                    return Err(lacking(value, &format!("`{name} = {value}`")));
                }
                _ => return Err(value.error(format!("the {family} family does not take `{name}`"))),
            }
        }
        Ok(component)
    }
}

fn link(node: &Node, links: &[Link], owner: &str) -> Result<Link> {
    // brms approximates the probit only for speed.
    let wanted = word(node).map(|name| name.trim_end_matches("_approx"));
    links.iter().copied().find(|link| Some(link.name()) == wanted).ok_or_else(|| {
        let names: Vec<&str> = links.iter().map(|link| link.name()).collect();
        let help = "for another, print the model with --show-model, edit it and `sample` it";
        node.error(format!("{owner} has the {} link", names.join(" or "))).help(help)
    })
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<String> = self.components.iter().map(|it| it.family.to_string()).collect();
        match &names[..] {
            [only] => f.write_str(only),
            _ => write!(f, "mixture({})", names.join(", ")),
        }
    }
}
