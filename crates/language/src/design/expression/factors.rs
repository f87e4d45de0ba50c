//! R's functions that give labels: `factor`, `relevel`, `cut`, `paste` and their kin.

use std::sync::Arc;

use mixwell_data::{Column, LabelIndex, Levels, Table};

use super::{Expression, Source, Training, Type, numeric, recycled};
use crate::design::moments::sorted;
use crate::design::syntax::Node;
use crate::error::{Result, listed};

/// The most intervals of `cut`.
const MOST_INTERVALS: usize = 10_000;

fn flag(given: Option<&Node>, usual: bool) -> Result<bool> {
    given.map_or(Ok(usual), Node::truth)
}

impl Training<'_> {
    pub(super) fn factor_function(&self, name: &str, call: &Node) -> Result<Option<Expression>> {
        let compiled = match name {
            "factor" | "as.factor" | "C" | "droplevels" => self.factor(call, None),
            "ordered" | "as.ordered" => self.factor(call, Some(true)),
            "relevel" => self.relevel(call),
            "cut" => self.cut(call),
            "as.character" | "paste" | "paste0" | "interaction" => self.paste(name, call),
            _ => return Ok(None),
        };
        compiled.map(Some)
    }

    /// The levels that `x` has or was given, in order.
    pub(super) fn levels(&self, x: &Expression) -> Result<Arc<[String]>> {
        Ok(match &x.kind {
            Type::Factor { levels, .. } => levels.clone(),
            _ => x.raw_levels(self.all)?.labels().into(),
        })
    }

    /// `x` as a factor of this `kind`, with the labels that it has.
    fn recast(&self, call: &Node, x: Expression, kind: Type) -> Result<Expression> {
        if x.kind != Type::Truth {
            return Ok(Expression { kind, ..x });
        }
        self.derived(call, kind, vec![x], |x, table| {
            let levels = x[0].raw_levels(table)?;
            Ok(Column::from_codes("", levels.labels(), levels.codes()))
        })
    }

    fn factor(&self, call: &Node, ordered: Option<bool>) -> Result<Expression> {
        let (x, [_, order, names, given]) = call.arguments(["x", "levels", "labels", "ordered"])?;
        let x = self.expression(x)?;
        let (was_stated, was_ordered) = match x.kind {
            Type::Factor { stated, ordered, .. } => (stated, ordered),
            _ => (false, false),
        };
        let ordered = flag(given, ordered.unwrap_or(was_ordered))?;
        let stated = order.is_some() || (was_stated && call.function() != Some("droplevels"));
        let levels = match order {
            Some(order) => self.stated_levels(&x, order)?,
            None if was_stated && !stated => x.levels(self.kept)?.labels().into(),
            None => self.levels(&x)?,
        };
        let Some(names) = names else {
            return self.recast(call, x, Type::Factor { levels, stated, ordered });
        };
        let labels = self.labels(names)?;
        if labels.len() != levels.len() {
            let problem = format!("there are {} labels for {} levels", labels.len(), levels.len());
            return Err(names.error(problem).help(format!("they are {}", listed(levels.iter()))));
        }
        // Levels that are given one label become one.
        let places: Vec<u32> = (0..labels.len() as u32).collect();
        let distinct = Column::from_codes("", &labels, &places).levels().labels().into();
        let kind = Type::Factor { levels: distinct, stated: true, ordered };
        self.derived(call, kind, vec![x], move |x, table| {
            let found = x[0].raw_levels(table)?;
            let places = found.positions_in(&levels);
            let code = |&code: &u32| places.get(code as usize).copied().flatten();
            let codes: Vec<u32> =
                found.codes().iter().map(|it| code(it).unwrap_or(Levels::MISSING)).collect();
            Ok(Column::from_codes("", &labels, &codes))
        })
    }

    /// The levels that `order` lists, spelt as the data spell them. Each fitted row must have one.
    fn stated_levels(&self, x: &Expression, order: &Node) -> Result<Arc<[String]>> {
        let (mut stated, found) = (self.labels(order)?, x.levels(self.kept)?);
        let places = found.positions_in(&stated);
        if let Some(row) = found.codes().iter().position(|&code| places[code as usize].is_none()) {
            let problem = format!("`{}` is not among these levels", found.label(row).unwrap_or(""));
            return Err(order.error(x.error(self.kept, row, problem).message()));
        }
        for (place, label) in places.into_iter().flatten().zip(found.labels()) {
            stated[place as usize].clone_from(label);
        }
        Ok(stated.into())
    }

    fn relevel(&self, call: &Node) -> Result<Expression> {
        let [x, baseline] = call.all_arguments(["x", "ref"])?;
        let x = self.expression(x)?;
        let mut levels = self.levels(&x)?.to_vec();
        let known = || format!("its levels are {}", listed(&levels));
        let place = if self.fixed(baseline)?.kind == Type::Number {
            let help =
                || format!("a number is a position, and a label goes in quotes; {}", known());
            self.count(baseline, levels.len()).map_err(|error| error.help(help()))? - 1
        } else {
            let label = self.labels(baseline)?.join(", ");
            let problem = || baseline.error(format!("`{}` has no level `{label}`", x.written));
            LabelIndex::new(&levels).find(&label).ok_or_else(|| problem().help(known()))? as usize
        };
        levels[..=place].rotate_right(1);
        let stated = matches!(x.kind, Type::Factor { stated: true, .. });
        self.recast(call, x, Type::Factor { levels: levels.into(), stated, ordered: false })
    }

    fn cut(&self, call: &Node) -> Result<Expression> {
        let names =
            ["x", "breaks", "labels", "include.lowest", "right", "dig.lab", "ordered_result"];
        let (x, [_, breaks, labels, closed, right, digits, ordered]) = call.arguments(names)?;
        let (x, closed, right) = (self.expression(x)?, flag(closed, false)?, flag(right, true)?);
        let breaks =
            self.breaks(&x, breaks.ok_or_else(|| call.error("expected cut(x, breaks)"))?)?;
        let count = breaks.len() - 1;
        let (first, last) = (breaks[0], breaks[count]);
        let labels = match labels.map(|given| (given, given.truth())) {
            Some((_, Ok(false))) => None,
            Some((given, _)) => match self.labels(given)? {
                labels if labels.len() == count => Some(labels),
                _ => {
                    return Err(
                        given.error(format!("expected a label for each of {count} intervals"))
                    );
                }
            },
            None => {
                let digits = digits.map_or(Ok(3), |digits| self.count(digits, 17))?;
                Some(interval_labels(&breaks, digits, right, closed))
            }
        };
        let kind = match labels.clone().map(Arc::from) {
            Some(levels) => Type::Factor { levels, stated: true, ordered: flag(ordered, false)? },
            None => Type::Number,
        };
        let interval = move |&x: &f64| match x {
            _ if closed && x == first => 0,
            _ if closed && x == last => count as u32 - 1,
            _ => match breaks.partition_point(|&end| if right { end < x } else { end <= x }) {
                above if (1..=count).contains(&above) => above as u32 - 1,
                _ => Levels::MISSING,
            },
        };
        self.derived(call, kind, vec![x], move |x, table| {
            let codes: Vec<u32> = x[0].raw_numbers(table)?.iter().map(&interval).collect();
            let number = |&code: &u32| code.checked_add(1).map_or(f64::NAN, f64::from);
            Ok(match &labels {
                Some(labels) => Column::from_codes("", labels, &codes),
                None => numeric(codes.iter().map(number).collect::<Vec<_>>()),
            })
        })
    }

    /// The ends of the intervals, in order. One number asks for that many of equal width, with the
    /// outer two a thousandth of the range wider.
    fn breaks(&self, x: &Expression, given: &Node) -> Result<Vec<f64>> {
        let mut breaks = sorted(&self.vector(given)?);
        if breaks.len() == 1 {
            let (count, values) = (self.count(given, MOST_INTERVALS)?, sorted(&self.sample(x)?));
            let (low, high) = (values[0], values[values.len() - 1]);
            let step = (high - low) / count as f64;
            breaks = (0..=count).map(|i| low + i as f64 * step).collect();
            (breaks[0], breaks[count]) = (low - (high - low) / 1e3, high + (high - low) / 1e3);
        }
        match breaks.windows(2).find(|pair| pair[0] >= pair[1]) {
            Some(pair) => Err(given.error(format!("two of the breaks are both {}", pair[0]))),
            None => Ok(breaks),
        }
    }

    /// The labels of several values, joined. An interaction's first part varies fastest.
    fn paste(&self, name: &str, call: &Node) -> Result<Expression> {
        let (parts, [separator, _]) = call.variadic(["sep", "drop"])?;
        let usual = match name {
            "paste" => " ",
            "interaction" => ".",
            _ => "",
        };
        let separator =
            separator.map_or(Ok(usual.into()), |it| self.labels(it).map(|it| it.concat()))?;
        let parts = self.expressions(&parts)?;
        let join = move |parts: &[Expression], table: &Table| {
            let parts = parts.iter().map(|it| it.raw_levels(table)).collect::<Result<Vec<_>>>()?;
            let rows = parts.iter().map(|part| part.codes().len()).max().unwrap_or(0);
            let label = |row: usize| {
                let labels =
                    parts.iter().map(|it| it.labels().get(recycled(it.codes(), row) as usize));
                Some(
                    labels
                        .map(|it| it.map(String::as_str))
                        .collect::<Option<Vec<_>>>()?
                        .join(&separator),
                )
            };
            Ok(Column::from_optional_text("", (0..rows).map(label)))
        };
        let joined = self.derived(call, Type::Text, parts.clone(), join)?;
        if name != "interaction" || matches!(joined.source, Source::Constant(_)) {
            return Ok(joined);
        }
        let parts =
            parts.iter().rev().map(|it| it.levels(self.kept)).collect::<Result<Vec<_>>>()?;
        let found = joined.levels(self.kept)?;
        let mut examples = vec![0; found.labels().len()];
        found.codes().iter().zip(0..).for_each(|(&code, row)| examples[code as usize] = row);
        examples.sort_by_cached_key(|&row| Vec::from_iter(parts.iter().map(|it| it.codes()[row])));
        let levels =
            examples.iter().filter_map(|&row| found.label(row)).map(String::from).collect();
        Ok(Expression { kind: Type::Factor { levels, stated: false, ordered: false }, ..joined })
    }
}

/// Labels such as `(0,2.5]`, with as many digits as it takes to tell the breaks apart.
fn interval_labels(breaks: &[f64], digits: usize, right: bool, closed: bool) -> Vec<String> {
    let spelt = |digits| breaks.iter().map(|&end| significant(end, digits)).collect::<Vec<_>>();
    let is_distinct = |ends: &Vec<String>| ends.windows(2).all(|pair| pair[0] != pair[1]);
    let mut ends = (digits..17).map(spelt).find(is_distinct).unwrap_or_else(|| spelt(17));
    let last = ends.len() - 1;
    // R pads the two infinities to one width.
    if breaks[0].is_infinite() && breaks[last].is_infinite() {
        ends[last].insert(0, ' ');
    }
    let label = |place: usize| {
        let open = if !right || (closed && place == 0) { '[' } else { '(' };
        let close = if right || (closed && place + 1 == last) { ']' } else { ')' };
        format!("{open}{},{}{close}", ends[place], ends[place + 1])
    };
    (0..last).map(label).collect()
}

/// `value` as R's `formatC` writes it.
fn significant(value: f64, digits: usize) -> String {
    format!("{:.digits$}", mixwell_text::printf::G(value + 0.0)).replace('i', "I")
}
