//! Evaluates the model on a block of rows in every draw, with the blocks shared among threads.

use std::ops::Range;

use mixwell_graph::{Evaluator, Expr, Graph, Plan};
use mixwell_language::{Cases, Law, Prediction};
use mixwell_mcmc::ChainRng;
use mixwell_run::{Result, memory};
use mixwell_stats::dot;
use mixwell_system::memory::{extend, require};
use mixwell_system::parallel;
use rand::SeedableRng;

use super::{Predictor, Target};

/// Rows times draws in one series of a block: few enough to stay in a core's cache.
const BLOCK_VALUES: usize = 1 << 18;
/// The most values of all series of a block, and the most effects of new groups over all draws.
const MOST_VALUES: usize = 1 << 23;
/// The most values of the blocks that all threads hold at once: half a gigabyte.
const MOST_SHARED: usize = 1 << 26;
/// Draws that are turned from columns to rows together: a cache line of them.
const TILE: usize = 8;
/// Rows that are worth summing before the draws, where a series is linear in the parameters.
const LONG_RUN: usize = 64;

/// Something that has a value in each row and each draw.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum Series<'a> {
    /// Of one line, or of all that the row observes.
    LogLikelihood(Option<usize>),
    /// How far the row is inside the nearest end of a support that depends on parameters.
    Clearance,
    Mean(Target<'a>),
    Probability(Target<'a>, usize),
    /// The chance of an outcome above this value.
    Survival(Target<'a>, f64),
    /// A new observation; for classes, its code.
    Replicate(Target<'a>),
}

/// A few rows, ready to be evaluated.
#[doc(hidden)]
pub struct Block<'a> {
    /// Its rows in the whole table.
    pub rows: Range<usize>,
    cases: &'a Cases<'a>,
    /// Its rows in `cases`.
    own: Range<usize>,
    inputs: &'a Inputs,
    draws: usize,
    seed: u64,
}

/// The model's inputs in each draw.
#[derive(Default)]
struct Inputs {
    /// The draws, end to end.
    values: Vec<f64>,
    /// Where a draw's values go, if the rows read only some inputs, as in a typical group.
    places: Option<Vec<usize>>,
}

impl Inputs {
    /// One draw. `whole` has a place for every input, and may be used to hold it.
    fn get<'a>(&'a self, draw: usize, whole: &'a mut [f64]) -> &'a [f64] {
        let Some(places) = &self.places else {
            return &self.values[draw * whole.len()..][..whole.len()];
        };
        let values = &self.values[draw * places.len()..];
        places.iter().zip(values).for_each(|(&place, &value)| whole[place] = value);
        whole
    }
}

/// What a block's rows observed. Each list has one value a row.
#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct Observations {
    /// NaN where it is missing; for classes, the code.
    pub values: Vec<f64>,
    /// 1 where the outcome is above the value, -1 where it is at most that, 2 where it is above
    /// the value and at most `upto`, and otherwise 0.
    pub censored: Vec<i8>,
    pub upto: Vec<f64>,
    /// 1 unless the value counts successes.
    pub trials: Vec<f64>,
    /// How many cases each row stands for.
    pub weights: Vec<f64>,
}

/// The values of some series in a block.
#[doc(hidden)]
pub struct Evaluated<'a> {
    values: &'a mut [f64],
    rows: usize,
    draws: usize,
}

impl Evaluated<'_> {
    /// The draws of one series in one row of the block.
    pub fn get(&mut self, series: usize, row: usize) -> &mut [f64] {
        &mut self.values[(series * self.rows + row) * self.draws..][..self.draws]
    }
}

/// A stream of random numbers for one `purpose`, which no chain shares.
pub(crate) fn stream(seed: u64, purpose: &[u8; 8], index: usize) -> ChainRng {
    let spread = (index as u64).wrapping_mul(0xD134_2543_DE82_EF95);
    ChainRng::seed_from_u64(seed ^ u64::from_le_bytes(*purpose) ^ spread)
}

/// The rows in a block. Every block reads all the parameters of every draw, so it has as many rows
/// as repay that, within the memory allowed. They are alike and even in number, so threads end together.
fn block_size(rows: usize, series: usize, draws: usize, parameters: usize) -> usize {
    const MOST_ROWS: usize = 1024;
    let wanted = if series == 0 { MOST_ROWS } else { (BLOCK_VALUES / draws).max(parameters) };
    let most = wanted.min(MOST_VALUES / (series.max(1) * draws)).clamp(TILE, MOST_ROWS);
    if rows * draws <= BLOCK_VALUES {
        most
    } else {
        rows.div_ceil(rows.div_ceil(most).next_multiple_of(2))
    }
}

impl Predictor<'_> {
    /// The chain of the `index`th draw in use, and its place there.
    pub(super) fn locate(&self, chains: usize, per_chain: usize, index: usize) -> (usize, usize) {
        let all = chains * per_chain;
        let count = self.most_draws.map_or(all, |most| most.min(all));
        let place = (2 * index + 1) * all / (2 * count);
        (place / per_chain, place % per_chain)
    }

    /// Each draw's parameters and its effects for the groups that only `cases` has.
    fn inputs(&self, cases: &Cases, first_row: usize) -> Result<Inputs> {
        let (chains, per_chain) = (self.fit.chains(), self.fit.draws_per_chain());
        let read = cases.parameters_read();
        let columns = Vec::from_iter(
            chains.iter().map(|chain| Vec::from_iter(read.iter().map(|&it| chain.column(it)))),
        );
        let is_whole = read.len() == self.model()?.parameter_len();
        let width = if is_whole { cases.input_len() } else { read.len() };
        let (mut values, mut filled) = (memory::zeros(self.draw_count() * width)?, Vec::new());
        let mut rng = stream(self.seed, b"effects ", first_row);
        for (index, draw) in values.chunks_exact_mut(width.max(1)).enumerate() {
            let (chain, place) = self.locate(chains.len(), per_chain, index);
            draw.iter_mut().zip(&columns[chain]).for_each(|(value, column)| *value = column[place]);
            if is_whole {
                cases.fill_inputs(&draw[..read.len()], &mut rng, &mut filled);
                draw.copy_from_slice(&filled);
            }
        }
        Ok(Inputs { values, places: (!is_whole).then_some(read) })
    }

    /// What every row observed.
    #[doc(hidden)]
    pub fn observations(&self, target: Target) -> Result<Observations> {
        let mut all = Observations::default();
        for part in
            self.draws(Some(1)).each_block(0, |block, _| Ok(vec![block.observations(target)]))?
        {
            all.values.extend(part.values);
            all.censored.extend(part.censored);
            all.upto.extend(part.upto);
            all.trials.extend(part.trials);
            all.weights.extend(part.weights);
        }
        Ok(all)
    }

    /// How many cases each row stands for: the greatest of its weights in the observed lines.
    pub(crate) fn frequencies(&self) -> Result<Vec<f64>> {
        let mut lines = self.targets()?.into_iter().filter(|target| target.element == 0);
        lines.try_fold(Vec::new(), |mut most, target| {
            let weights = self.observations(target)?.weights;
            most.resize(weights.len(), 0.0);
            most.iter_mut().zip(weights).for_each(|(most, weight)| *most = weight.max(*most));
            Ok(most)
        })
    }

    /// Every draw of some series in one row.
    pub(super) fn row<const N: usize>(
        &self,
        row: usize,
        series: [Series; N],
    ) -> Result<[Vec<f64>; N]> {
        let cases = &self.cases()?;
        let (inputs, draws, rows) = (&self.inputs(cases, 0)?, self.draw_count(), row..row + 1);
        let block = Block { own: rows.clone(), rows, cases, inputs, draws, seed: self.seed };
        let mut all = series.map(|_| Vec::with_capacity(draws));
        block.each_draw(&series, |_, place, values| all[place].push(values[0]));
        Ok(all)
    }

    /// Runs `job` on each block of rows, and joins what it gives in order. The job has scratch space
    /// for [`Block::evaluate`] on up to `series` series.
    #[doc(hidden)]
    pub fn each_block<T: Send>(
        &self,
        series: usize,
        job: impl Fn(&Block, &mut Vec<f64>) -> Result<Vec<T>> + Sync,
    ) -> Result<Vec<T>> {
        let model = self.model()?;
        let cases = self.cases()?;
        let (rows, draws, seed) = (cases.rows(), self.draw_count(), self.seed);
        let size = block_size(rows, series, draws, model.parameter_len());
        // So many new groups that their effects would fill memory are drawn a block at a time.
        let apart =
            self.new.filter(|_| (cases.input_len() - model.parameter_len()) * draws > MOST_VALUES);
        // That would cut a series short, and take fitted rows for new ones.
        let apart = apart.filter(|_| !model.is_series() && !self.again);
        let shared = if apart.is_some() { Inputs::default() } else { self.inputs(&cases, 0)? };
        let run = |scratch: &mut Vec<f64>, start: usize| {
            let rows = start..rows.min(start + size);
            require::<[f64; 16]>(rows.len());
            let Some(table) = apart else {
                return job(
                    &Block { own: rows.clone(), rows, cases: &cases, inputs: &shared, draws, seed },
                    scratch,
                );
            };
            let cases = &model.cases(Some(&table.take_rows(&rows.clone().collect::<Vec<_>>())))?;
            let inputs = &self.inputs(cases, start)?;
            job(&Block { own: 0..rows.len(), rows, cases, inputs, draws, seed }, scratch)
        };
        let affordable = MOST_SHARED / (series * size * draws).max(1);
        let threads = self.fit.threads_for(rows.div_ceil(size).min(affordable));
        let mut joined = Vec::new();
        for part in parallel::map_with(threads, (0..rows).step_by(size), Vec::new, run) {
            extend(&mut joined, part?);
        }
        // The caller makes a few more vectors of the rows.
        require::<[f64; 4]>(rows);
        Ok(joined)
    }
}

/// How a series gets its values from the outputs of a plan.
enum Source {
    Output(usize),
    Drawn {
        sampler: mixwell_language::distributions::Sampler,
        arguments: Range<usize>,
        width: usize,
        element: usize,
    },
}

impl Block<'_> {
    /// The number of rows.
    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    /// Whether every predictor of a row of the block is there. If not, its series mean nothing.
    pub fn can_predict(&self, row: usize) -> bool {
        self.cases.can_predict(self.own.start + row)
    }

    /// Whether the row's response is there too.
    pub fn can_score(&self, line: usize, row: usize) -> bool {
        self.cases.can_score(line, self.own.start + row)
    }

    /// One element of each row, from values that may be shared by all rows.
    fn pick<'g>(&self, values: Expr<'g>, target: Target) -> Expr<'g> {
        let (width, len) = (target.width(), values.len());
        match len {
            1 => values.broadcast(self.len()),
            _ if width == 1 => values,
            _ => values.gather(
                &(0..self.len())
                    .map(|row| ((row * width + target.element) % len) as u32)
                    .collect::<Vec<_>>(),
            ),
        }
    }

    pub fn observations(&self, target: Target) -> Observations {
        let graph = Graph::new();
        let line = &self.cases.lower(&graph, self.own.clone())[target.line];
        let each = |values: Option<Expr>, otherwise: f64| {
            let known = values.and_then(|values| values.broadcast(self.len()).constant());
            known.map_or_else(|| vec![otherwise; self.len()], |values| values.to_vec())
        };
        let mut values = each(Some(self.pick(line.value, target)), f64::NAN);
        (0..self.len())
            .filter(|&row| !self.can_score(target.line, row))
            .for_each(|row| values[row] = f64::NAN);
        let censored = each(line.censored, 0.0).iter().map(|&side| side as i8).collect();
        Observations {
            values,
            censored,
            upto: each(line.upto, f64::NAN),
            trials: each(line.trials, 1.0),
            weights: each(line.weight, 1.0),
        }
    }

    /// 1 in the rows that can be scored on a line.
    fn scored<'g>(&self, graph: &'g Graph, line: usize) -> Expr<'g> {
        graph.data(Vec::from_iter((0..self.len()).map(|row| f64::from(self.can_score(line, row)))))
    }

    fn log_likelihood<'g>(
        &self,
        graph: &'g Graph,
        lines: &[Prediction<'g>],
        only: Option<usize>,
    ) -> Expr<'g> {
        let part = |line: usize| self.scored(graph, line).select(lines[line].log_likelihood, 0.0);
        let parts = only.map_or(0..lines.len(), |line| line..line + 1).map(part);
        parts.reduce(|sum, part| sum + part).unwrap_or(graph.scalar(0.0)).broadcast(self.len())
    }

    fn lower<'g>(&self, graph: &'g Graph, series: &[Series]) -> (Vec<Expr<'g>>, Vec<Source>) {
        let lines = self.cases.lower(graph, self.own.clone());
        let undefined = graph.scalar(f64::NAN);
        let mut probabilities = None;
        let (mut outputs, mut sources) = (Vec::new(), Vec::new());
        for &series in series {
            let output = match series {
                Series::LogLikelihood(line) => self.log_likelihood(graph, &lines, line),
                Series::Clearance => {
                    let far = graph.scalar(f64::INFINITY);
                    let each = lines
                        .iter()
                        .enumerate()
                        .map(|(at, line)| self.scored(graph, at).select(line.clearance, far));
                    each.fold(far, Expr::min).broadcast(self.len())
                }
                Series::Mean(target) => {
                    let mean = match &lines[target.line].law {
                        Law::Each(law) => Some(law.mean()),
                        Law::Joint(law) => law.mean(),
                    };
                    self.pick(mean.unwrap_or(undefined), target)
                }
                Series::Probability(target, class) => {
                    let all = probabilities.get_or_insert_with(|| match &lines[target.line].law {
                        Law::Each(law) => law.class_probabilities().unwrap_or_default(),
                        Law::Joint(_) => Vec::new(),
                    });
                    all.get(class).copied().unwrap_or(undefined).broadcast(self.len())
                }
                Series::Survival(target, value) => match &lines[target.line].law {
                    Law::Each(law) => {
                        law.log_survival(graph.scalar(value).broadcast(self.len())).exp()
                    }
                    Law::Joint(_) => undefined,
                }
                .broadcast(self.len()),
                Series::Replicate(target) => {
                    let (sampler, arguments) = lines[target.line].law.sampler();
                    let places = outputs.len()..outputs.len() + arguments.len();
                    outputs.extend(arguments);
                    sources.push(Source::Drawn {
                        sampler,
                        arguments: places,
                        width: target.width(),
                        element: target.element,
                    });
                    continue;
                }
            };
            sources.push(Source::Output(outputs.len()));
            outputs.push(output);
        }
        (outputs, sources)
    }

    /// Calls `visit` with each draw's number and the values of `outputs` in it.
    fn run(&self, graph: &Graph, outputs: &[Expr], mut visit: impl FnMut(usize, &Evaluator)) {
        let plan = Plan::new(graph, outputs);
        let (mut evaluator, mut whole) = (plan.evaluator(), vec![f64::NAN; self.cases.input_len()]);
        for draw in 0..self.draws {
            evaluator.run(self.inputs.get(draw, &mut whole));
            visit(draw, &evaluator);
        }
    }

    /// Calls `visit` with the numbers of a draw, a series and a run of rows, and the sum over that run
    /// of the series times `factors`. No series may be of new observations.
    pub(crate) fn each_total(
        &self,
        series: &[Series],
        runs: &[Range<usize>],
        factors: &[f64],
        mut visit: impl FnMut(usize, usize, usize, f64),
    ) {
        let graph = Graph::new();
        let (outputs, _) = self.lower(&graph, series);
        let pairs = || (0..series.len()).flat_map(|own| (0..runs.len()).map(move |run| (own, run)));
        let total = |(own, run): (usize, usize)| {
            let mut weights = vec![0.0; self.len()];
            weights[runs[run].clone()].copy_from_slice(&factors[runs[run].clone()]);
            outputs[own].linear_total(&weights)
        };
        let is_long = runs.len() * LONG_RUN <= self.len();
        if let Some(totals) =
            is_long.then(|| pairs().map(total).collect::<Option<Vec<_>>>()).flatten()
        {
            return self.run(&graph, &totals, |draw, found| {
                pairs()
                    .zip(found.outputs())
                    .for_each(|((own, run), it)| visit(draw, own, run, it[0]))
            });
        }
        self.run(&graph, &outputs, |draw, found| {
            for (own, values) in found.outputs().enumerate() {
                for (place, run) in runs.iter().enumerate() {
                    let total = match run.len() {
                        1 => values[run.start] * factors[run.start],
                        _ => dot(&values[run.clone()], &factors[run.clone()]),
                    };
                    visit(draw, own, place, total);
                }
            }
        });
    }

    /// Calls `visit` with a draw's number, a series' number and its value in each row.
    pub fn each_draw(&self, series: &[Series], mut visit: impl FnMut(usize, usize, &[f64])) {
        let graph = Graph::new();
        let (outputs, sources) = self.lower(&graph, series);
        let mut rng = stream(self.seed, b"new rows", self.rows.start);
        let mut drawn = Vec::new();
        self.run(&graph, &outputs, |draw, evaluator| {
            for (place, source) in sources.iter().enumerate() {
                match source {
                    Source::Output(output) => visit(draw, place, evaluator.output(*output)),
                    Source::Drawn { sampler, arguments, width, element } => {
                        let arguments: Vec<&[f64]> =
                            arguments.clone().map(|output| evaluator.output(output)).collect();
                        drawn.resize(self.len() * width, 0.0);
                        sampler.draw(&arguments, &mut rng, &mut drawn);
                        if *width > 1 {
                            (0..self.len())
                                .for_each(|row| drawn[row] = drawn[row * width + element]);
                        }
                        visit(draw, place, &drawn[..self.len()]);
                    }
                }
            }
        });
    }

    /// Every draw of each series, arranged by row.
    pub fn evaluate<'s>(&self, series: &[Series], scratch: &'s mut Vec<f64>) -> Evaluated<'s> {
        let (rows, draws) = (self.len(), self.draws);
        scratch.resize(series.len() * rows * draws, 0.0);
        let mut tiles = vec![[0.0; TILE]; series.len() * rows];
        self.each_draw(series, |draw, place, values| {
            let (tile, lane) = (&mut tiles[place * rows..][..rows], draw % TILE);
            tile.iter_mut().zip(values).for_each(|(lanes, &value)| lanes[lane] = value);
            let lines = scratch[place * rows * draws..].chunks_exact_mut(draws).zip(&*tile);
            if lane == TILE - 1 {
                lines.for_each(|(line, lanes)| line[draw - lane..][..TILE].copy_from_slice(lanes));
            } else if draw == draws - 1 {
                lines
                    .for_each(|(line, lanes)| line[draw - lane..].copy_from_slice(&lanes[..=lane]));
            }
        });
        Evaluated { values: scratch, rows, draws }
    }
}
