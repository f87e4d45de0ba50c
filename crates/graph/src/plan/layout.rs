//! Where each value lives. Memory is reused as soon as a value is dead, so that it stays in cache.
//!
//! Every vector is followed by enough room to be read and written in whole packs. What the spare
//! lanes hold means nothing, and sums leave them out.

use std::sync::Arc;

use foldhash::HashMap;
use mixwell_numerics::{LANES, Padded};

use super::schedule::Group;
use super::select::{Kernel, Task};
use crate::op::Op;
use crate::tiles::BLOCK;

/// A long loop is cut into segments that are summed apart, so that threads can share it. The cuts
/// depend on the rows alone, which keeps results the same on any number of threads.
const SEGMENT_ROWS: usize = 16_384;
const MAX_SEGMENTS: usize = 16;

/// Offsets count numbers.
#[derive(Clone, Debug)]
pub(crate) enum Place {
    /// A whole vector in the evaluator's memory.
    Memory(usize),
    /// One pack there, which stands for every row.
    Splat(usize),
    /// A vector of data, which evaluators share.
    Data(Arc<Padded>),
    /// The current block of a vector, in a segment's own memory.
    Block(usize),
    /// A segment's part of a sum, in its own memory.
    Partial(usize),
}

#[derive(Debug)]
pub(crate) struct Step {
    pub kernel: Kernel,
    /// Each place comes with the length of its value.
    pub args: Vec<(Place, usize)>,
    pub out: (Place, usize),
    pub rows: usize,
}

#[derive(Debug)]
pub(crate) struct Loop {
    pub rows: usize,
    pub steps: Vec<Step>,
    pub segments: usize,
    /// The sizes of each segment's own memories.
    pub blocks: usize,
    pub partials: usize,
    /// For each partial sum: its offset there, the offset of the total, and its length.
    pub totals: Vec<(usize, usize, usize)>,
}

#[derive(Debug)]
pub(crate) enum Stage {
    Scalars(Vec<Step>),
    Once(Step),
    Loop(Loop),
}

#[derive(Debug, Default)]
pub(crate) struct Layout {
    pub stages: Vec<Stage>,
    pub outputs: Vec<(Place, usize)>,
    /// The inputs come first in memory, and the knobs straight after them.
    pub inputs: usize,
    pub knobs: usize,
    /// Numbers that memory starts with, and their offsets.
    pub numbers: Vec<(usize, f64)>,
    pub memory: usize,
    pub cost: usize,
}

/// Hands out whole packs, and takes them back for the next value of the same size.
#[derive(Default)]
struct Allocator {
    size: usize,
    free: HashMap<usize, Vec<usize>>,
}

impl Allocator {
    fn take(&mut self, len: usize) -> usize {
        self.free.entry(len.div_ceil(LANES)).or_default().pop().unwrap_or_else(|| self.fresh(len))
    }

    fn fresh(&mut self, len: usize) -> usize {
        let offset = self.size;
        self.size += len.next_multiple_of(LANES);
        offset
    }

    fn give_back(&mut self, offset: usize, len: usize) {
        self.free.entry(len.div_ceil(LANES)).or_default().push(offset);
    }
}

impl Layout {
    pub(super) fn new(
        tasks: &[Task],
        groups: &[Group],
        outputs: &[usize],
        inputs: usize,
        knobs: usize,
    ) -> Self {
        let mut builder = Builder::new(tasks, groups, outputs);
        (builder.layout.inputs, builder.layout.knobs) = (inputs, knobs);
        builder.memory.fresh(inputs + knobs);
        for group in groups {
            match group.rows {
                Some(rows) => builder.add_loop(rows, &group.tasks),
                None => group.tasks.iter().for_each(|&i| builder.add_short(i)),
            }
        }
        let outputs = outputs.iter().map(|&i| builder.operand(i)).collect();
        // A view may start in the middle of a pack, and so be read a little past its owner's end.
        Self { outputs, memory: builder.memory.size + LANES, ..builder.layout }
    }

    /// The rows of the shortest loop that has several segments, if all of those give only sums.
    pub fn summed_rows(&self) -> Option<usize> {
        let long = self.stages.iter().filter_map(|stage| match stage {
            Stage::Loop(rows) if rows.segments > 1 => Some(rows),
            _ => None,
        });
        let keeps_rows = |step: &Step| matches!(step.out.0, Place::Memory(_));
        long.map(|rows| (!rows.steps.iter().any(keeps_rows)).then_some(rows.rows)).min()?
    }
}

struct Builder<'a> {
    tasks: &'a [Task],
    /// The task whose memory each one's value is in: itself, unless it is a view.
    owner: Vec<usize>,
    /// How many reads of each owner are still to come.
    reads: Vec<usize>,
    /// Whether a value is wanted outside the group that makes it.
    escapes: Vec<bool>,
    places: Vec<Place>,
    memory: Allocator,
    layout: Layout,
}

impl<'a> Builder<'a> {
    fn new(tasks: &'a [Task], groups: &[Group], outputs: &[usize]) -> Self {
        let mut group_of = vec![0; tasks.len()];
        for (g, group) in groups.iter().enumerate() {
            group.tasks.iter().for_each(|&i| group_of[i] = g);
        }
        let mut owner: Vec<usize> = (0..tasks.len()).collect();
        let (mut reads, mut escapes) = (vec![0; tasks.len()], vec![false; tasks.len()]);
        for (i, task) in tasks.iter().enumerate() {
            for &arg in &task.args {
                escapes[arg] |= group_of[arg] != group_of[i];
                match task.kernel {
                    Kernel::View { .. } => owner[i] = owner[arg],
                    _ => reads[owner[arg]] += 1,
                }
            }
        }
        for &i in outputs {
            escapes[i] = true;
            reads[owner[i]] += 1;
        }
        let places = vec![Place::Memory(0); tasks.len()];
        Self {
            tasks,
            owner,
            reads,
            escapes,
            places,
            memory: Allocator::default(),
            layout: Layout::default(),
        }
    }

    fn operand(&self, i: usize) -> (Place, usize) {
        (self.places[i].clone(), self.tasks[i].len)
    }

    fn step(&mut self, i: usize) -> Step {
        let task = &self.tasks[i];
        let args: Vec<_> = task.args.iter().map(|&arg| self.operand(arg)).collect();
        let rows = task.rows.unwrap_or(task.len);
        self.layout.cost += rows
            * match &task.kernel {
                Kernel::MatVec(tiles) | Kernel::MatTVec(tiles) => tiles.columns,
                Kernel::Whole(
                    Op::MatMul { k: n, .. } | Op::Cholesky { n } | Op::Solve { n, .. },
                ) => *n,
                Kernel::Whole(Op::Routine(call)) => call.cost(),
                Kernel::Gather(_) | Kernel::Scatter(_) => 8,
                Kernel::Map(Op::Special { .. }) => 200,
                _ => 4,
            };
        Step { kernel: task.kernel.clone(), args, out: self.operand(i), rows }
    }

    /// Counts a read, and gives the owner if that was the last.
    fn read(&mut self, arg: usize) -> Option<usize> {
        let owner = self.owner[arg];
        self.reads[owner] -= 1;
        (self.reads[owner] == 0 && !self.tasks[owner].is_free()).then_some(owner)
    }

    fn release(&mut self, owner: usize) {
        if let Place::Memory(offset) = self.places[owner] {
            self.memory.give_back(offset, self.tasks[owner].len);
        }
    }

    fn number(&mut self, value: f64, copies: usize) -> usize {
        let offset = self.memory.fresh(copies);
        self.layout.numbers.extend((offset..offset + copies).map(|offset| (offset, value)));
        offset
    }

    fn add_short(&mut self, i: usize) {
        let task = &self.tasks[i];
        let first =
            task.args.first().map(|&arg| (&self.tasks[arg].kernel, self.places[arg].clone()));
        self.places[i] = match (&task.kernel, first) {
            (Kernel::Leaf(Op::Input { offset }), _) => Place::Memory(*offset),
            (Kernel::Leaf(Op::Knob { offset }), _) => Place::Memory(self.layout.inputs + offset),
            (Kernel::Leaf(Op::Constant(values)), _) => match *values.0 {
                [value] => Place::Memory(self.number(value, 1)),
                _ => Place::Data(Arc::new(Padded::from(&*values.0))),
            },
            (Kernel::View { start }, Some((_, Place::Memory(offset)))) => {
                Place::Memory(offset + start)
            }
            (Kernel::Splat, Some((Kernel::Leaf(Op::Constant(values)), _))) => {
                Place::Splat(self.number(values.0[0], LANES))
            }
            _ => return self.add_work(i),
        };
    }

    fn add_work(&mut self, i: usize) {
        let task = &self.tasks[i];
        let offset = self.memory.take(task.len);
        self.places[i] = if matches!(task.kernel, Kernel::Splat) {
            Place::Splat(offset)
        } else {
            Place::Memory(offset)
        };
        let step = self.step(i);
        match self.layout.stages.last_mut() {
            Some(Stage::Scalars(steps)) if task.is_scalar() => steps.push(step),
            _ if task.is_scalar() => self.layout.stages.push(Stage::Scalars(vec![step])),
            _ => self.layout.stages.push(Stage::Once(step)),
        }
        for &arg in &task.args {
            if let Some(dead) = self.read(arg) {
                self.release(dead);
            }
        }
    }

    fn add_loop(&mut self, rows: usize, members: &[usize]) {
        let segments = (rows / SEGMENT_ROWS).clamp(1, MAX_SEGMENTS);
        let (mut steps, mut totals, mut dead) = (Vec::new(), Vec::new(), Vec::new());
        let (mut blocks, mut partials) = (Allocator::default(), Allocator::default());
        for &i in members {
            let task = &self.tasks[i];
            self.places[i] = match task.writes_blocks() && !self.escapes[i] {
                true => Place::Block(blocks.take(BLOCK)),
                false => Place::Memory(self.memory.take(task.len)),
            };
            let mut step = self.step(i);
            if let (Place::Memory(total), true) =
                (&self.places[i], segments > 1 && !task.writes_blocks())
            {
                let partial = partials.fresh(task.len);
                totals.push((partial, *total, task.len));
                step.out.0 = Place::Partial(partial);
            }
            steps.push(step);
            for &arg in &task.args {
                match (self.read(arg), &self.places[arg]) {
                    (Some(_), Place::Block(offset)) => blocks.give_back(*offset, BLOCK),
                    // The next block still needs it.
                    (owner, _) => dead.extend(owner),
                }
            }
        }
        dead.into_iter().for_each(|owner| self.release(owner));
        self.layout.stages.push(Stage::Loop(Loop {
            rows,
            steps,
            segments,
            blocks: blocks.size,
            partials: partials.size,
            totals,
        }));
    }
}
