//! Loops over blocks of rows, on one thread or several.

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use super::address::{Address, Binder, Memory};
use super::{Block, Routine};
use crate::plan::{Loop, Step};
use crate::tiles::BLOCK;

/// Threads that help the one that owns an evaluator.
pub(super) struct Team(ThreadPool);

impl Team {
    /// A team of `threads` in all, if that is more than one and the system grants them.
    pub fn new(threads: usize) -> Option<Self> {
        let helpers = threads.checked_sub(1).filter(|&helpers| helpers > 0)?;
        ThreadPoolBuilder::new().num_threads(helpers).build().ok().map(Self)
    }
}

struct Segment {
    rows: std::ops::Range<usize>,
    routines: Vec<Routine>,
    /// Its part of each sum.
    partials: Vec<Address>,
    _private: Memory,
}

impl Segment {
    fn run(&mut self) {
        for start in self.rows.clone().step_by(BLOCK) {
            let block = Block {
                start,
                len: BLOCK.min(self.rows.end - start),
                is_first: start == self.rows.start,
            };
            self.routines.iter_mut().for_each(|routine| routine(block));
        }
    }
}

pub(super) struct BoundLoop {
    segments: Vec<Segment>,
    totals: Vec<Address>,
}

impl BoundLoop {
    pub fn new(plan: &Loop, memory: &Memory, bind: &dyn Fn(&Step, &Binder) -> Routine) -> Self {
        let cut = |i: usize| (plan.rows.div_ceil(BLOCK) * i / plan.segments * BLOCK).min(plan.rows);
        let segment = |i| {
            let private = Memory::new(plan.private);
            let binder = Binder::new(memory, Some(&private));
            Segment {
                rows: cut(i)..cut(i + 1),
                routines: plan.steps.iter().map(|step| bind(step, &binder)).collect(),
                partials: plan
                    .totals
                    .iter()
                    .map(|&(offset, _, len)| private.at(offset, len))
                    .collect(),
                _private: private,
            }
        };
        let totals = plan.totals.iter().map(|&(_, offset, len)| memory.at(offset, len)).collect();
        Self { segments: (0..plan.segments).map(segment).collect(), totals }
    }

    pub fn run(&mut self, team: Option<&Team>) {
        let run_all = |segments: &mut [Segment]| segments.iter_mut().for_each(Segment::run);
        match team {
            Some(Team(pool)) if self.segments.len() > 1 => {
                let share = self.segments.len().div_ceil(pool.current_num_threads() + 1);
                let (own, others) = self.segments.split_at_mut(share);
                pool.in_place_scope(|scope| {
                    others
                        .chunks_mut(share)
                        .for_each(|segments| scope.spawn(move |_| run_all(segments)));
                    run_all(own);
                });
            }
            _ => run_all(&mut self.segments),
        }
        for (i, total) in self.totals.iter_mut().enumerate() {
            let total = total.write();
            total.fill(0.0);
            for segment in &self.segments {
                total
                    .iter_mut()
                    .zip(segment.partials[i].read())
                    .for_each(|(total, part)| *total += part);
            }
        }
    }
}
