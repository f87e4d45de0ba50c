//! Any function of the parameters, over the draws.

use mixwell_graph::{Graph, Plan};
use mixwell_system::parallel;

use crate::{Chain, Error, Fit, Frame, Result, Specification, Variable, Warning};

/// The most numbers in the draws of an expression.
const MAX_VALUES: usize = 500_000_000;
/// Values read that take about as long as starting a thread.
const VALUES_PER_THREAD: usize = 100_000;

impl Fit {
    /// The [summary](Self::summary) of an expression in the model's language, such as `w0 > w1`,
    /// whose mean is then a probability. It has a row for each element.
    pub fn estimate(&self, expression: &str) -> Result<Frame> {
        let rows = self.derive(expression)?.summary();
        let is_undefined = rows.numbers_of("mean").unwrap_or_default().iter().any(|it| it.is_nan());
        Ok(rows.warned(is_undefined.then(|| Warning::Undefined(expression.into()))))
    }

    /// The draws of an expression, as a run that has no other variable.
    pub fn derive(&self, expression: &str) -> Result<Fit> {
        self.require_draws()?;
        let model = self.model()?;
        let graph = Graph::new();
        let (variable, value) = model.lower_expression(&graph, expression)?;
        let mut variable = Variable { parameter: false, ..Variable::from(&variable) };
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
