//! What a model makes of each column that it predicts from.

use super::is_operation;
use crate::Model;
use crate::program::{DimId, Field, FieldId, Form, LawSpec, Op, Program, TermId};

impl Model {
    /// The columns that a prediction for a new row reads, those of a latent process included.
    pub fn predictors(&self) -> Vec<&str> {
        let program = self.program();
        let priors = self.latent_priors().into_iter().flat_map(LawSpec::terms);
        self.columns_of(program.fields_read(program.predictors().chain(priors)))
    }

    /// The columns that predict only by how widely a row's unknown may vary, as errors of measurement do.
    pub fn error_columns(&self) -> Vec<&str> {
        let program = self.program();
        let alone =
            self.latent_priors().into_iter().filter(|law| matches!(law.form, Form::Each(_)));
        let spreads = alone.flat_map(|law| law.terms().skip(1));
        let direct = self.columns_of(program.fields_read(program.predictors()));
        let mut columns = self.columns_of(program.fields_read(spreads));
        columns.retain(|name| !direct.contains(name));
        columns
    }

    /// The priors of the unknowns that each row has to itself, and predicts from.
    fn latent_priors(&self) -> Vec<&LawSpec> {
        let program = self.program();
        let by_row = program.reach(program.predictors(), |term| term.shape.row);
        let sources = by_row.into_iter().filter(|&id| matches!(program.term(id).op, Op::Spread(_)));
        let reached = program.reach(sources, |_| true);
        let latent = reached.into_iter().filter_map(|id| match program.term(id).op {
            Op::Parameter(index) => Some(&program.parameters[index]),
            _ => None,
        });
        let latent = latent.filter(|it| it.dims.contains(&DimId::ROWS));
        latent.map(|it| &it.pieces[0].law).collect()
    }

    /// The columns that the priors of a new group's effects read.
    pub fn group_predictors(&self) -> Vec<&str> {
        let cells = self.program().cells.iter();
        self.columns_of(cells.flat_map(|cells| cells.fields.iter().map(|field| field.0)).collect())
    }

    fn columns_of(&self, fields: Vec<FieldId>) -> Vec<&str> {
        let (mut seen, program) = (foldhash::HashSet::default(), self.program());
        let all = fields.into_iter().flat_map(|field| program.fields[field.0].columns());
        all.filter(|name| seen.insert(*name)).collect()
    }

    /// The columns that are the inputs of a process, which has an element for each of their values
    /// and can be drawn at any others.
    pub fn process_inputs(&self) -> Vec<&str> {
        self.columns_of(self.program().processes().into_iter().map(|own| own.1).collect())
    }

    /// Whether a row's prediction reads the rows before it.
    pub fn is_serial(&self) -> bool {
        let program = self.program();
        let by_row = program.reach(program.predictors(), |term| term.shape.row);
        by_row.into_iter().any(|id| program.term(id).is_serial())
    }

    /// The levels of `column` in the model's order, if the model takes each of its values as a level.
    pub fn levels_of(&self, column: &str) -> Option<Vec<String>> {
        let own = self.table()?.get(column)?;
        if self.process_inputs().contains(&column) && own.numbers().is_ok() {
            return None;
        }
        let mut factors = Vec::new();
        for field in &self.program().fields {
            match field {
                Field::Design(design) => factors.extend(design.levels_made_from(column)),
                Field::Codes { grouping, .. } if field.columns() == [column] => {
                    factors.push(&grouping.factors[0].labels[..]);
                }
                _ => {}
            }
        }
        let is_factor = self.is_factor(column) || (own.is_text() && own.numbers().is_err());
        if factors.is_empty() && !is_factor {
            return None;
        }
        let levels = own.levels();
        let in_order = factors.iter().find_map(|labels| {
            let places = levels.positions_in(labels).into_iter().collect::<Option<Vec<u32>>>()?;
            let mut placed: Vec<_> = places.into_iter().zip(levels.labels()).collect();
            placed.sort_unstable();
            Some(placed.into_iter().map(|(_, label)| label.clone()).collect())
        });
        let is_relabelled = factors.iter().any(|labels| labels.len() == levels.labels().len());
        in_order.or_else(|| (is_factor || is_relabelled).then(|| levels.labels().to_vec()))
    }

    /// The columns that are only ever added to something that is learnt, as an offset is.
    pub fn added_columns(&self) -> Vec<&str> {
        let program = self.program();
        let columns = |id: TermId| {
            program
                .fields_read([id])
                .into_iter()
                .flat_map(|field| program.fields[field.0].columns())
        };
        let (mut added, mut others) = (Vec::new(), Vec::new());
        let is_data = |id: &TermId| !program.term(*id).random && program.shape(*id).row;
        for id in program.reach(program.predictors(), |term| term.random) {
            let op = &program.term(id).op;
            let list = if is_operation(op, |x| x[0] + x[1]) { &mut added } else { &mut others };
            list.extend(op.operands().into_iter().filter(is_data).flat_map(columns));
        }
        added.retain(|name| !others.contains(name));
        added
    }
}

impl Program {
    /// Each dimension along which a joint prior is made from the very numbers that label it, and the
    /// field that places rows along it.
    pub(crate) fn processes(&self) -> Vec<(DimId, FieldId)> {
        let is_joint = |dim: DimId| {
            let mut laws = self.parameters.iter().flat_map(|it| &it.pieces).map(|piece| &piece.law);
            laws.any(|law| {
                matches!(law.form, Form::Joint(_)) && law.shape.dims.last() == Some(&dim)
            })
        };
        let mut found = Vec::new();
        for cells in &self.cells {
            for &(field, axis) in &cells.fields {
                let (field, (dim, codes)) = (&self.fields[field.0], cells.axes[axis]);
                let labels = self.fields[codes.0].columns();
                let is_own = field.columns().iter().any(|name| labels.contains(name));
                if is_own && !matches!(field, Field::Codes { .. }) && is_joint(dim) {
                    found.push((dim, codes));
                }
            }
        }
        found
    }
}
