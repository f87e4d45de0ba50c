//! Coefficients of every class, centred to sum to zero, from their contrasts with the baseline.

use mixwell_formula::Role;
use mixwell_language::Response;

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
        let notes = self.specification().notes.clone();
        let specification = Specification { variables, notes, ..Specification::default() };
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
    #[doc(hidden)]
    pub fn has_contrasts(&self) -> bool {
        self.contrasts().is_ok_and(|found| !found.is_empty())
    }

    fn contrasts(&self) -> Result<Vec<Contrasts>> {
        let parts = self.with_roles(|role| matches!(role, Role::Intercept | Role::Coefficients));
        let mut found = Vec::new();
        for (line, observed) in self.model()?.observed().iter().enumerate() {
            let Response::Classes(labels) = &observed.response else { continue };
            for (variable, columns) in self.layout() {
                let is_of_line = |name: &str| {
                    name.contains(&observed.name)
                        || observed.column.iter().any(|own| name.contains(own))
                };
                let place = match &parts {
                    // In a regression the classes come last, after the terms of the coefficients.
                    Some(parts) => parts
                        .iter()
                        .find(|(part, ..)| part.variable == variable.name && part.response == line)
                        .map(|(part, ..)| usize::from(part.role == Role::Coefficients)),
                    None => variable
                        .dimensions
                        .iter()
                        .position(|own| own.labels == labels[1..] && is_of_line(&own.name)),
                };
                let Some(place) = place.filter(|&it| {
                    variable.dimensions.get(it).is_some_and(|own| own.labels == labels[1..])
                }) else {
                    continue;
                };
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
