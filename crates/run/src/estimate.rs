//! Any function of the parameters, over the draws.

use mixwell_graph::{Graph, Plan};
use mixwell_language::{quote_name, quote_text};
use mixwell_system::parallel;

use crate::{Chain, Dimension, Error, Fit, Frame, Result, Specification, Style, Variable, Warning};

/// The most numbers in the draws of an expression.
const MAX_VALUES: usize = 500_000_000;
/// Values read that take about as long as starting a thread.
const VALUES_PER_THREAD: usize = 100_000;

impl Fit {
    /// The [summary](Self::summary) of an expression in the model's language, such as `w0 > w1`,
    /// whose mean is then a probability. It has a row for each element. Any name that the summary
    /// prints can be written as it stands.
    pub fn estimate(&self, expression: &str) -> Result<Frame> {
        self.estimate_in(expression, Style::default())
    }

    /// The same, in a style.
    pub fn estimate_in(&self, expression: &str, style: Style) -> Result<Frame> {
        self.require_draws()?;
        let named = self.names().iter().position(|name| name == expression.trim());
        let rows = match named.or(self.statistic(expression.trim())) {
            Some(column) => self.summary_in(&[column], style),
            None => {
                let derived = self.derive(expression)?;
                derived.summary_in(&Vec::from_iter(0..derived.names().len()), style)
            }
        };
        let is_undefined = rows.numbers_of("mean").unwrap_or_default().iter().any(|it| it.is_nan());
        Ok(rows.warned(is_undefined.then(|| Warning::Undefined(expression.into()))))
    }

    /// `text` with each name that the summary prints put as the language wants it: `b["I(x^2)"]`.
    fn quoted(&self, text: &str) -> String {
        let is_word = |letter: char| letter.is_alphanumeric() || "._".contains(letter);
        let (mut done, mut rest) = (String::new(), text);
        while let Some(first) = rest.chars().next() {
            let spelt = self.variables().iter().filter_map(|variable| {
                let after =
                    rest.strip_prefix(&variable.name).filter(|it| !it.starts_with(is_word))?;
                let name = quote_name(&variable.name);
                let element =
                    after.strip_prefix('[').and_then(|it| labels(it, &variable.dimensions));
                Some(match element {
                    Some((labels, after)) => (format!("{name}[{labels}]"), after),
                    None => (name.to_string(), after),
                })
            });
            if let Some((name, after)) = spelt.min_by_key(|(_, after)| after.len()) {
                (done, rest) = (done + &name, after);
                continue;
            }
            let end = match first {
                '"' | '\'' | '`' => rest[1..].find(first).map(|at| at + 2),
                _ if is_word(first) => rest.find(|letter| !is_word(letter)),
                _ => Some(first.len_utf8()),
            };
            let (word, after) = rest.split_at(end.unwrap_or(rest.len()));
            (done, rest) = (done + word, after);
        }
        done
    }

    /// The draws of an expression, as a run that has no other variable.
    pub fn derive(&self, expression: &str) -> Result<Fit> {
        self.require_draws()?;
        let model = self.model()?;
        let graph = Graph::new();
        let (variable, value) = model.lower_expression(&graph, &self.quoted(expression))?;
        let mut variable = Variable {
            name: expression.trim().into(),
            parameter: false,
            ..Variable::from(&variable)
        };
        // Without brackets, an element of `a - b` would read as `a` less an element of `b`.
        let is_name = |name: &str| name.chars().all(|c| c.is_alphanumeric() || "._".contains(c));
        if !variable.dimensions.is_empty() && !is_name(&variable.name) {
            variable.name = format!("({})", variable.name);
        }
        let (inputs, width) = (model.parameter_len(), variable.size());
        if width.saturating_mul(self.total_draws()) > MAX_VALUES {
            return Err(Error::invalid(format!(
                "the expression has {width} elements, whose draws would take over 4 GB; pick some, \
                 sum them, or for a value in each row use `predict`"
            )));
        }

        let plan = Plan::new(&graph, &[value]);
        let evaluate = |chain: &Chain| {
            let mut derived = Chain::identified(chain.identity, width);
            derived.reserve(chain.len())?;
            let (mut evaluator, mut draw) = (plan.evaluator(), vec![0.0; inputs]);
            for index in 0..chain.len() {
                chain.read_draw(index, &mut draw);
                evaluator.run(&draw);
                derived.push(evaluator.output(0), &[]);
            }
            Ok(derived)
        };
        let threads = self.threads_for((inputs + width) * self.total_draws() / VALUES_PER_THREAD);
        let chains = parallel::map(threads, self.chains(), evaluate);
        let specification = Specification { variables: vec![variable], ..Specification::default() };
        Ok(Fit::from_draws(specification, None, chains.into_iter().collect::<Result<_>>()?))
    }
}

/// If `text` starts with a label of each dimension and a `]`: those labels in quotes, and the rest.
fn labels<'t>(text: &'t str, dimensions: &[Dimension]) -> Option<(String, &'t str)> {
    let (first, others) = dimensions.split_first()?;
    let read = |label: &String| {
        let after = text.strip_prefix(label).or_else(|| text.trim_start().strip_prefix(label))?;
        if others.is_empty() {
            return Some((quote_text(label), after.strip_prefix(']')?));
        }
        let (more, after) = labels(after.strip_prefix(',')?, others)?;
        Some((format!("{}, {more}", quote_text(label)), after))
    };
    first.labels.iter().filter_map(read).min_by_key(|(_, after)| after.len())
}
