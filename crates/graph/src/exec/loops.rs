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
    /// The rows from one block to the next: more than a block in a sketch.
    stride: usize,
    /// The steps of each point in turn.
    routines: Vec<Routine>,
    /// Its part of each sum, and how many rows each that it visits stands for.
    partials: Vec<Address>,
    weight: f64,
    _private: Vec<Memory>,
}

impl Segment {
    fn blocks(rows: std::ops::Range<usize>, stride: usize) -> impl Iterator<Item = Block> {
        rows.clone().step_by(stride).map(move |start| Block {
            start,
            len: BLOCK.min(rows.end - start),
            is_first: start == rows.start,
        })
    }

    fn run(&mut self) {
        for block in Self::blocks(self.rows.clone(), self.stride) {
            self.routines.iter_mut().for_each(|routine| routine(block));
        }
    }
}

pub(super) struct BoundLoop {
    segments: Vec<Segment>,
    totals: Vec<Address>,
}

impl BoundLoop {
    /// There is a memory for each point. A loop of several segments visits one block in `thinning`.
    pub fn new(
        plan: &Loop,
        memories: &[Memory],
        thinning: usize,
        bind: &dyn Fn(&Step, &Binder) -> Routine,
    ) -> Self {
        let cut = |i: usize| (plan.rows.div_ceil(BLOCK) * i / plan.segments * BLOCK).min(plan.rows);
        let stride = if plan.segments > 1 { thinning * BLOCK } else { BLOCK };
        let segment = |i| {
            let blocks = Memory::new(plan.blocks);
            let mut private: Vec<_> = memories.iter().map(|_| Memory::new(plan.partials)).collect();
            let (mut routines, mut partials) = (Vec::new(), Vec::new());
            for (memory, own) in memories.iter().zip(&private) {
                // A point is done with its blocks before the next starts, so all use the same.
                let binder = Binder::in_loop(memory, &blocks, own);
                routines.extend(plan.steps.iter().map(|step| bind(step, &binder)));
                partials.extend(plan.totals.iter().map(|&(offset, _, len)| own.at(offset, len)));
            }
            private.push(blocks);
            let rows = cut(i)..cut(i + 1);
            let visited: usize = Segment::blocks(rows.clone(), stride).map(|block| block.len).sum();
            let weight = rows.len() as f64 / visited as f64;
            Segment { rows, stride, routines, partials, weight, _private: private }
        };
        let totals = memories
            .iter()
            .flat_map(|memory| plan.totals.iter().map(|&(_, offset, len)| memory.at(offset, len)));
        Self { segments: (0..plan.segments).map(segment).collect(), totals: totals.collect() }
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
                    .for_each(|(total, part)| *total += segment.weight * part);
            }
        }
    }
}
