//! Tunes `auto` step sizes during warm-up.

use serde::{Deserialize, Serialize};

use crate::Operator;
use crate::auto::StepSize;

/// The `auto` step sizes of a schedule, and how far warm-up has gone.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Tuning {
    /// Iterations of warm-up that are still to come.
    remaining: u64,
    target_accept: Option<f64>,
    /// By the slot of the instruction, once it has been used.
    steps: Vec<Option<StepSize>>,
}

/// Written out so that `clone_from`, which a log calls at every iteration, allocates nothing.
impl Clone for Tuning {
    fn clone(&self) -> Self {
        Self { steps: self.steps.clone(), ..*self }
    }

    fn clone_from(&mut self, source: &Self) {
        (self.remaining, self.target_accept) = (source.remaining, source.target_accept);
        self.steps.clone_from(&source.steps);
    }
}

impl Tuning {
    /// Tunes for the next `warmup` iterations, towards `target_accept` or each operator's default.
    pub fn new(warmup: u64, target_accept: Option<f64>) -> Self {
        Self { remaining: warmup, target_accept, steps: Vec::new() }
    }

    /// Whether the next iteration is part of warm-up.
    pub fn is_warming_up(&self) -> bool {
        self.remaining > 0
    }

    pub(super) fn end_iteration(&mut self) {
        self.remaining = self.remaining.saturating_sub(1);
    }

    pub(super) fn size(&self, slot: usize) -> f64 {
        match self.steps.get(slot) {
            Some(Some(step)) if self.is_warming_up() => step.current(),
            Some(Some(step)) => step.settled(),
            _ => 1.0,
        }
    }

    /// Learns from one use of `operator` on `coordinates` coordinates, which scored `success`.
    pub(super) fn learn(
        &mut self,
        slot: usize,
        operator: Operator,
        coordinates: usize,
        success: f64,
    ) {
        let target = self.target(operator, coordinates);
        self.steps.resize(self.steps.len().max(slot + 1), None);
        self.steps[slot].get_or_insert_with(|| StepSize::unbounded(target)).learn(success);
    }

    fn target(&self, operator: Operator, coordinates: usize) -> f64 {
        use Operator::*;
        let default = match operator {
            // These always move, and score by moving more than a quarter of their width.
            SliceAxis { .. } | SliceOver { .. } | SliceBox(_) | SliceGaussian { .. } => return 0.3,
            // The best rates for Gaussian targets in one dimension and in many.
            Metropolis { barker, sweep, .. } => match (barker, sweep.is_some() || coordinates == 1)
            {
                (false, true) => 0.44,
                (false, false) => 0.234,
                (true, true) => 0.27,
                (true, false) => 0.158,
            },
            _ => 0.8,
        };
        self.target_accept.unwrap_or(default)
    }
}
