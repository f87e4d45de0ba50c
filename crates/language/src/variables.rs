//! What a model samples and what it observes, as the rest of the program sees them.

use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use crate::program::{DimId, Program};

/// A parameter or a saved value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// Its name in the model.
    pub name: String,
    /// None for a single number. Elements are in row-major order.
    pub dimensions: Vec<Dimension>,
    /// Where it starts in a draw.
    pub offset: usize,
    /// A parameter's unconstrained coordinates. A saved value has none.
    pub coordinates: Option<Range<usize>>,
    /// Whether it is a parameter that is summed out and then drawn. Its coordinates are empty.
    pub is_discrete: bool,
}

/// One dimension of a variable. Within a model, dimensions of one name have the same labels.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dimension {
    /// The second side of a square matrix has a name of its own.
    pub name: String,
    /// One for each element.
    pub labels: Arc<[String]>,
}

/// An observed line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Observed {
    /// The text on its left.
    pub name: String,
    /// The column, if that is all that stands there, or a factor of it.
    pub column: Option<String>,
    /// Its line in the model text, from 1.
    pub line: usize,
    /// What it takes the left to be.
    pub response: Response,
    /// Whether each row is an observation. All the rows of a Gaussian process are one.
    pub by_row: bool,
    /// Earlier rows serve only as lags.
    pub first_row: usize,
    /// Whether its distribution reads an observed column, in any row.
    pub autoregressive: bool,
    /// Whether its distribution reads an observed column in earlier rows.
    pub lagged: bool,
    /// Whether its distribution reads a parameter that has an element for each row.
    pub latent_by_row: bool,
}

/// The kind of thing that a line observes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Response {
    /// Any numbers.
    Continuous,
    /// Whole numbers.
    Counts,
    /// One of these labels, coded from 0. Under `bernoulli` the second is the success.
    Classes(Arc<[String]>),
    /// Vectors of this many numbers.
    Vector(usize),
}

impl Variable {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.dimensions.iter().map(|dimension| dimension.labels.len()).product()
    }

    /// Whether it has no elements, which no variable of a model does.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Its elements in a draw.
    pub fn range(&self) -> Range<usize> {
        self.offset..self.offset + self.len()
    }

    /// Whether it is sampled, and not computed from what is.
    pub fn is_parameter(&self) -> bool {
        self.coordinates.is_some()
    }

    /// The name of each element, as in `beta[V1,virginica]`.
    pub fn names(&self) -> Vec<String> {
        let mut names = vec![self.name.clone()];
        for (axis, Dimension { labels, .. }) in self.dimensions.iter().enumerate() {
            let before = if axis == 0 { "[" } else { "," };
            let after = if axis + 1 == self.dimensions.len() { "]" } else { "" };
            let longer = |name: &String| {
                labels.iter().map(|it| [name, before, it, after].concat()).collect::<Vec<_>>()
            };
            names = names.iter().flat_map(longer).collect();
        }
        names
    }
}

/// Gives each dimension a name that no other has.
#[derive(Default)]
pub(crate) struct Namer {
    /// By the dimension, and how often it has come before in one variable.
    known: HashMap<(DimId, usize), Dimension>,
    uses: HashMap<String, usize>,
}

impl Namer {
    pub fn variable(
        &mut self,
        program: &Program,
        name: &str,
        dims: &[DimId],
        offset: usize,
    ) -> Variable {
        let dimension = |(axis, &id): (usize, &DimId)| {
            let repeats = dims[..axis].iter().filter(|&&earlier| earlier == id).count();
            let make = || {
                let dim = program.dim(id);
                let key =
                    if dim.key.is_empty() { format!("{name}_label") } else { dim.key.clone() };
                let uses = self.uses.entry(key.clone()).and_modify(|uses| *uses += 1).or_insert(1);
                Dimension {
                    name: if *uses == 1 { key } else { format!("{key}_{uses}") },
                    labels: dim.all_labels(),
                }
            };
            self.known.entry((id, repeats)).or_insert_with(make).clone()
        };
        let dimensions = dims.iter().enumerate().map(dimension).collect();
        Variable { name: name.into(), dimensions, offset, coordinates: None, is_discrete: false }
    }
}

/// The parameters, then the saved values.
pub(crate) fn variables(program: &Program) -> Vec<Variable> {
    let (mut namer, mut offset, mut free) = (Namer::default(), 0, 0);
    // A dimension cannot share a name with a variable in the tools that draws are exported to.
    let names =
        program.parameters.iter().map(|it| &it.name).chain(program.saved.iter().map(|it| &it.name));
    namer.uses.extend(names.map(|name| (name.clone(), 1)));
    let parameters = program.parameters.iter().map(|it| (&it.name, &it.dims, Some(it.free_len)));
    let saved = program.saved.iter().map(|it| (&it.name, &program.shape(it.term).dims, None));
    let variable = |(name, dims, free_len): (&String, &Vec<DimId>, Option<usize>)| {
        let coordinates = free_len.map(|len| free..free + len);
        let variable = Variable { coordinates, ..namer.variable(program, name, dims, offset) };
        offset += variable.len();
        free += free_len.unwrap_or(0);
        variable
    };
    let mut all: Vec<Variable> = parameters.chain(saved).map(variable).collect();
    program.discretes().for_each(|(index, _)| all[index].is_discrete = true);
    all
}
