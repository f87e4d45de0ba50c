//! Running a plan. Each step becomes a closure that is bound to its addresses and compiled for one
//! instruction set, so that an evaluation is a list of calls with nothing to decode or allocate.

mod address;
mod elementwise;
mod loops;
mod reductions;
mod scalars;
mod whole;

use std::sync::Arc;

use fearless_simd::Simd;
use mixwell_numerics::{Isa, dispatch};

use self::address::{Address, Binder, Memory};
use self::loops::{BoundLoop, Team};
use crate::plan::{Kernel, Layout, Stage, Step};

/// The rows that a kernel is to work on.
#[derive(Clone, Copy)]
struct Block {
    start: usize,
    len: usize,
    /// Whether sums start afresh here.
    is_first: bool,
}

type Routine = Box<dyn FnMut(Block) + Send>;

/// Makes a [`Routine`] whose body is compiled for `$simd`'s instruction set.
macro_rules! routine {
    ($simd:ident, |$block:pat_param| $body:expr) => {
        Box::new(move |$block: Block| {
            $simd.vectorize(
                #[inline(always)]
                || $body,
            )
        })
    };
}
use routine;

enum Action {
    Once(Routine, usize),
    Loop(BoundLoop),
}

/// A plan with the memory to run it, at one point or at several that share each pass over the data.
pub struct Evaluator {
    actions: Vec<Action>,
    /// These three go point by point.
    inputs: Vec<Address>,
    knobs: Vec<Address>,
    outputs: Vec<Address>,
    team: Option<Team>,
    /// The addresses point into these two.
    _memories: Vec<Memory>,
    layout: Arc<Layout>,
}

impl Evaluator {
    pub(crate) fn new(layout: Arc<Layout>, isa: Isa, points: usize, thinning: usize) -> Self {
        let memories: Vec<_> = (0..points).map(|_| Memory::new(layout.memory)).collect();
        let mut outputs = Vec::new();
        for memory in &memories {
            layout.numbers.iter().for_each(|&(at, value)| memory.at(at, 1).write()[0] = value);
            outputs.extend(layout.outputs.iter().map(|output| Binder::new(memory).bind(output)));
        }
        Self {
            actions: dispatch!(isa, simd => actions(simd, isa, &layout, &memories, thinning)),
            inputs: memories.iter().map(|memory| memory.at(0, layout.inputs)).collect(),
            knobs: memories.iter().map(|memory| memory.at(layout.inputs, layout.knobs)).collect(),
            outputs,
            team: None,
            _memories: memories,
            layout,
        }
    }

    /// Lets the loops over many rows use up to `threads` threads. No result changes.
    pub fn use_threads(&mut self, threads: usize) {
        let segments = self.layout.stages.iter().map(|stage| match stage {
            Stage::Loop(rows) => rows.segments,
            _ => 1,
        });
        self.team = Team::new(threads.min(segments.max().unwrap_or(1)));
    }

    /// Sets all the knobs.
    pub fn set_knobs(&mut self, knobs: &[f64]) {
        self.knobs.iter_mut().for_each(|own| own.write().copy_from_slice(knobs));
    }

    /// Evaluates the outputs at the given inputs: those of each point in turn.
    #[inline]
    pub fn run(&mut self, inputs: &[f64]) {
        let len = self.layout.inputs;
        assert_eq!(inputs.len(), len * self.inputs.len(), "the inputs of each point");
        for (point, own) in self.inputs.iter_mut().enumerate() {
            own.write().copy_from_slice(&inputs[point * len..][..len]);
        }
        for action in &mut self.actions {
            match action {
                Action::Once(routine, rows) => {
                    routine(Block { start: 0, len: *rows, is_first: true })
                }
                Action::Loop(rows) => rows.run(self.team.as_ref()),
            }
        }
    }

    /// The values of all the outputs in the last run: those of each point in turn.
    pub fn outputs(&self) -> impl Iterator<Item = &[f64]> {
        self.outputs.iter().map(Address::read)
    }

    /// The values of an output in the last run.
    #[inline]
    pub fn output(&self, position: usize) -> &[f64] {
        self.outputs[position].read()
    }
}

fn actions<S: Simd>(
    simd: S,
    isa: Isa,
    layout: &Layout,
    memories: &[Memory],
    thinning: usize,
) -> Vec<Action> {
    let bind = |step: &Step, binder: &Binder| -> Routine {
        let args: Vec<_> = step.args.iter().map(|arg| binder.bind(arg)).collect();
        let out = binder.bind(&step.out);
        match &step.kernel {
            Kernel::Whole(op) => whole::routine(simd, isa, op, args, out),
            kernel @ (Kernel::Map(_) | Kernel::Fused(_) | Kernel::Copy) => {
                elementwise::routine(simd, kernel, &args, out)
            }
            kernel => reductions::routine(simd, kernel, &args, out),
        }
    };
    let mut actions = Vec::new();
    for stage in &layout.stages {
        let binders = memories.iter().map(Binder::new);
        match stage {
            Stage::Scalars(steps) => actions.extend(
                binders.map(|binder| Action::Once(scalars::routine(simd, steps, &binder), 1)),
            ),
            Stage::Once(step) => {
                actions.extend(binders.map(|binder| Action::Once(bind(step, &binder), step.rows)))
            }
            Stage::Loop(rows) => {
                actions.push(Action::Loop(BoundLoop::new(rows, memories, thinning, &bind)))
            }
        }
    }
    actions
}
