//! A schedule bound to the coordinates of one density, and checked against them.

use serde::{Deserialize, Serialize};

use crate::schedule::Splitting;
use crate::{Ladder, Operation, Operator, Schedule, ScheduleError, Selection, StepSize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Program {
    pub instructions: Vec<Instruction>,
    pub splitting: Splitting,
    pub ladder: Option<Ladder>,
    pub uses_momentum: bool,
    /// Each instruction's text and step size, by slot.
    pub slots: Vec<(String, Option<StepSize>)>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Instruction {
    pub operator: Operator,
    pub step: Option<StepSize>,
    pub coordinates: Vec<usize>,
    pub body: Vec<Instruction>,
    /// Its place in the tables of tallies and tuned steps.
    pub slot: usize,
}

impl Program {
    pub fn new(schedule: &Schedule, names: &[impl AsRef<str>]) -> Result<Self, ScheduleError> {
        if schedule.operations.is_empty() {
            return Err(ScheduleError::new(&schedule.text, 0..0, "the schedule has no operations"));
        }
        check_tempering(schedule)?;
        let names: Vec<&str> = names.iter().map(AsRef::as_ref).collect();
        let mut binder = Binder { schedule, names: &names, slots: Vec::new() };
        Ok(Self {
            instructions: binder.group(&schedule.operations)?,
            splitting: schedule.integrator.unwrap_or_default().splitting(),
            ladder: schedule.ladder.clone(),
            uses_momentum: schedule.flattened().iter().any(|op| op.operator.uses_momentum()),
            slots: binder.slots,
        })
    }
}

fn check_tempering(schedule: &Schedule) -> Result<(), ScheduleError> {
    let operations = schedule.flattened();
    let has_transition = operations.iter().any(|op| op.operator == Operator::TemperedTransition);
    for operation in operations.into_iter().filter(|operation| operation.operator.tempers()) {
        let problem = match (operation.operator, &schedule.ladder) {
            (_, None) => "this needs temperatures: end with, say, `/ temperatures 0.1:5`".into(),
            (Operator::SetTemperature(index), Some(ladder)) if index as usize > ladder.top() => {
                format!("the temperatures are numbered from 0 to {}", ladder.top())
            }
            (operator, _) if operator.walks_ladder() && has_transition => {
                "this cannot be used together with `temp-trans`".into()
            }
            (Operator::TemperedTransition, _) if interferes(&operation.body) => {
                "`temp-trans` cannot contain `slevel` or another `temp-trans`".into()
            }
            _ => continue,
        };
        return Err(schedule.error(operation, problem));
    }
    Ok(())
}

fn interferes(body: &[Operation]) -> bool {
    body.iter().any(|member| {
        matches!(member.operator, Operator::Level(_) | Operator::TemperedTransition)
            || interferes(&member.body)
    })
}

struct Binder<'a> {
    schedule: &'a Schedule,
    names: &'a [&'a str],
    slots: Vec<(String, Option<StepSize>)>,
}

impl Binder<'_> {
    fn group(&mut self, operations: &[Operation]) -> Result<Vec<Instruction>, ScheduleError> {
        let bind = |operation: &Operation| {
            let Operation { operator, step, .. } = *operation;
            let slot = self.slots.len();
            self.slots.push((self.schedule.label(operation).to_owned(), step));
            let coordinates = self.coordinates(operation)?;
            Ok(Instruction {
                operator,
                step,
                coordinates,
                body: self.group(&operation.body)?,
                slot,
            })
        };
        operations.iter().map(bind).collect()
    }

    fn coordinates(&self, operation: &Operation) -> Result<Vec<usize>, ScheduleError> {
        let dim = self.names.len();
        match &operation.on {
            Selection::All => Ok((0..dim).collect()),
            Selection::Range(first, last) if *last < dim => Ok((*first..=*last).collect()),
            Selection::Range(..) => {
                let problem = format!("there are only {dim} coordinates, numbered from 0");
                Err(self.schedule.error(operation, problem))
            }
            Selection::Named(wanted) => {
                let known = |name: &&String| self.names.iter().any(|own| selects(name, own));
                if let Some(unknown) = wanted.iter().find(|name| !known(name)) {
                    let problem = format!("no parameter is called `{unknown}`; {}", self.listing());
                    return Err(self.schedule.error(operation, problem));
                }
                let chosen = |k: &usize| wanted.iter().any(|name| selects(name, self.names[*k]));
                Ok((0..dim).filter(chosen).collect())
            }
        }
    }

    fn listing(&self) -> String {
        let mut parameters: Vec<_> = self.names.iter().map(|name| parameter_of(name)).collect();
        parameters.dedup();
        format!("the parameters are {}", parameters.join(", "))
    }
}

fn parameter_of(coordinate: &str) -> &str {
    coordinate.split_once('[').map_or(coordinate, |(parameter, _)| parameter)
}

fn selects(name: &str, coordinate: &str) -> bool {
    name == coordinate || name == parameter_of(coordinate)
}
