//! Coefficients of every class, centred to sum to zero, from their contrasts with the baseline.

use mixwell_model::Response;

use crate::{Chain, Error, Fit, Result, Specification, Variable};

/// A variable of contrasts, and what it becomes.
struct Contrasts {
    first_column: usize,
    /// The number of columns from one class to the next.
    stride: usize,
    classes: usize,
    centred: Variable,
}

impl Fit {
    /// For each variable that has an element for every class but the first, the draws of all the
    /// classes less their mean, as a run that has no other variable.
    pub fn centred_by_class(&self) -> Result<Fit> {
        self.require_draws()?;
        let contrasts = self.contrasts()?;
        if contrasts.is_empty() {
            return Err(Error::invalid("the run has no coefficients by class to centre"));
        }
        let variables = contrasts.iter().map(|own| own.centred.clone()).collect();
        let specification = Specification { variables, ..Specification::default() };
        let centre = |chain: &Chain| {
            let mut centred = Chain::new(chain.number(), specification.width());
            centred.reserve(chain.len())?;
            let (mut draw, mut values) = (vec![0.0; self.names().len()], Vec::new());
            for index in 0..chain.len() {
                chain.read_draw(index, &mut draw);
                values.clear();
                contrasts.iter().for_each(|own| own.centre(&draw, &mut values));
                centred.push(&values, &[]);
            }
            Ok(centred)
        };
        let chains = self.chains().into_iter().map(centre).collect::<Result<_>>()?;
        Ok(Fit::from_draws(specification, None, chains))
    }

    /// Whether [`centred_by_class`](Self::centred_by_class) has anything to centre.
    pub(crate) fn has_contrasts(&self) -> bool {
        self.contrasts().is_ok_and(|found| !found.is_empty())
    }

    fn contrasts(&self) -> Result<Vec<Contrasts>> {
        let responses =
            self.model()?.observed().iter().filter_map(|observed| match &observed.response {
                Response::Classes(labels) => Some((observed, labels)),
                _ => None,
            });
        let headline = self.headline();
        let mut found = Vec::new();
        for (observed, labels) in responses {
            for (variable, columns) in self.layout() {
                let is_named = |name: &str| {
                    name.contains(&observed.name)
                        || observed.column.iter().any(|own| name.contains(own))
                };
                let place = variable
                    .dimensions
                    .iter()
                    .position(|own| own.labels == labels[1..] && is_named(&own.name));
                let is_wanted =
                    headline.as_ref().is_none_or(|headline| headline.contains(&columns.start));
                let Some(place) = place.filter(|_| is_wanted) else { continue };
                let mut centred = Variable { parameter: false, ..variable.clone() };
                centred.dimensions[place].labels = labels.to_vec();
                let stride =
                    variable.dimensions[place + 1..].iter().map(|own| own.labels.len()).product();
                found.push(Contrasts {
                    first_column: columns.start,
                    stride,
                    classes: labels.len(),
                    centred,
                });
            }
        }
        Ok(found)
    }
}

impl Contrasts {
    /// Appends the centred elements of one draw to `values`.
    fn centre(&self, draw: &[f64], values: &mut Vec<f64>) {
        let &Self { first_column, stride, classes, .. } = self;
        let size = self.centred.size() / classes * (classes - 1);
        for set in draw[first_column..][..size].chunks_exact(stride * (classes - 1)) {
            // The baseline's zero counts in the mean, so the sum is divided by all the classes.
            let mean =
                |inner: usize| set[inner..].iter().step_by(stride).sum::<f64>() / classes as f64;
            values.extend((0..stride).map(|inner| -mean(inner)));
            let start = values.len() - stride;
            for (place, contrast) in set.iter().enumerate() {
                values.push(contrast + values[start + place % stride]);
            }
        }
    }
}
