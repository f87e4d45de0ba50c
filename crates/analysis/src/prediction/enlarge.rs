//! A run whose matrices have gained levels, such as new species in a phylogeny.

use mixwell_data::{LabelIndex, Table};
use mixwell_language::{Model, listed};
use mixwell_run::{Chain, Error, Fit, Result, Specification, Variable};

use super::stream;

/// How far an entry may be from the fitted one, as a share of the largest.
const ROUNDING: f64 = 1e-5;

/// `fit`, with each of `larger` in place of its matrix of that name. In each draw, the effects of the
/// new levels are drawn given the fitted ones.
pub fn enlarged(fit: &Fit, larger: &[(String, Table)]) -> Result<Fit> {
    fit.require_draws()?;
    let (fitted, own) = (fit.model()?, fit.specification());
    let mut table = fit.table().cloned().ok_or_else(|| Error::invalid("the run has no data"))?;
    for (name, matrix) in larger {
        let Some(smaller) = table.companion(name) else {
            return Err(Error::invalid(format!("the run has no further table called `{name}`")));
        };
        require_within(name, smaller, matrix)?;
        table = table.keeping_companions(|it| it != name).with_companion(name, matrix.clone())?;
    }
    let model = Model::new(&own.model, Some(&table), fitted.options())?;

    let pairs = fitted.variables().iter().zip(model.variables());
    let places: Vec<usize> = pairs.flat_map(|(old, new)| places(old, new)).collect();
    let places = &places[..fitted.parameter_len()];
    let mut known = vec![false; model.parameter_len()];
    places.iter().for_each(|&place| known[place] = true);
    let (prior, width) = (model.prior_given(&known), fit.names().len());
    let variables = model.variables().iter().map(Variable::from).collect();
    let specification = Specification { variables, ..own.clone() };

    let enlarge = |chain: &Chain| {
        let mut rng = stream(own.options.seed.unwrap_or(0), b"enlarged", chain.number());
        let mut longer = Chain::new(chain.number(), specification.width());
        let mut draw = vec![0.0; chain.width()];
        longer.reserve(chain.len())?;
        for index in 0..chain.len() {
            chain.read_draw(index, &mut draw);
            let mut parameters = vec![0.0; known.len()];
            places.iter().zip(&draw).for_each(|(&place, &value)| parameters[place] = value);
            let whole = prior.complete(parameters, &mut rng);
            if whole[..known.len()].iter().any(|it| it.is_nan()) {
                let problem = "the fitted levels say nothing of some new ones; connect each new \
                               area with a fitted one, or fit again with the larger matrix";
                return Err(Error::invalid(problem));
            }
            longer.push(&whole, &draw[width..]);
        }
        Ok(longer)
    };
    let chains = fit.chains().into_iter().map(enlarge).collect::<Result<_>>()?;
    let mut enlarged = Fit::from_draws(specification, Some(table), chains);
    (enlarged.goal, enlarged.model) = (fit.goal, model.into());
    Ok(enlarged)
}

/// Where each element of a variable is in a draw of the larger model.
fn places(old: &mixwell_language::Variable, new: &mixwell_language::Variable) -> Vec<usize> {
    let axes = old.dimensions.iter().zip(&new.dimensions);
    let cells = axes.fold(vec![0], |cells, (old, new)| {
        let index = LabelIndex::new(&new.labels);
        let steps = Vec::from_iter(old.labels.iter().filter_map(|label| index.find(label)));
        let longer = |cell| steps.iter().map(move |&step| cell * new.labels.len() + step as usize);
        cells.into_iter().flat_map(longer).collect()
    });
    cells.into_iter().map(|cell| new.range().start + cell).collect()
}

/// The draws are of the fitted matrix, so a larger one must hold it unchanged.
fn require_within(name: &str, smaller: &Table, larger: &Table) -> Result<()> {
    let (old, new) = (smaller.square()?, larger.square()?);
    let index = LabelIndex::new(&new.labels);
    let Some(places) = old.labels.iter().map(|it| index.find(it)).collect::<Option<Vec<_>>>()
    else {
        let absent = listed(old.labels.iter().filter(|it| index.find(it).is_none()));
        return Err(Error::invalid(format!("the new `{name}` lacks the fitted levels {absent}")));
    };
    let slack = ROUNDING * old.values.iter().fold(0.0, |most, it| it.abs().max(most));
    for (cell, fitted) in old.values.iter().enumerate() {
        let (i, j) = (cell / places.len(), cell % places.len());
        let given = new.values[places[i] as usize * new.labels.len() + places[j] as usize];
        if (given - fitted).abs() > slack {
            let pair = listed([&old.labels[i], &old.labels[j]]);
            return Err(Error::invalid(format!(
                "the new `{name}` has {given} for {pair}, where the fitted one has {fitted}"
            )));
        }
    }
    Ok(())
}
