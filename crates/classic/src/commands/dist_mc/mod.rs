//! `dist-mc`: runs the chain that a log describes, and appends its states.

mod watcher;

use std::collections::VecDeque;
use std::path::Path;
use std::time::Instant;

use mixwell_mcmc::{Sampler, Schedule, State, Tuning};

use self::watcher::Watcher;
use super::mc_spec::schedule_at;
use super::present;
use crate::arguments::{is_index, is_positive, number, starts_with_digit};
use crate::{
    Appender, Arguments, ClassicModel, Density, Detail, Entry, Failure, Indexes, Iteration, Log,
    Out, Outcome, Program, Setting, note,
};

pub const DIST_MC: Program = Program {
    name: "dist-mc",
    purpose: "Run the chain",
    usage: "[ -c coupled-log-file ] log-file [@]iteration [ save-mod ] \
            [ quantities | tt1 | tt2 ] [ / decay [ temperature ] ]",
    details: "\
Goes on from the last state in the log, up to the given iteration, and saves each iteration that
is a multiple of save-mod. A run made in parts is the same as one made at once.

  @N           go on until all the iterations together have taken N minutes
  quantities   what the `plot` operation prints; see `dist-tbl --help`
  tt1, tt2     print the progress of tempered transitions and trajectories
  decay        used by every heatbath in place of its own
  temperature  sample the density to the power 1/temperature
  -c           on meeting the chain in coupled-log-file, copy the rest from it",
    run,
};

/// The iterations after an `mc-spec` in which its `auto` step sizes are tuned.
const TUNING_ITERATIONS: u64 = 200;

/// A saved iteration waits no longer than this to be written, unless the next one takes longer.
const FLUSH_SECONDS: f64 = 0.5;

/// The time that marks an iteration as copied from a coupled log: `k` shows it as -1e-4.
const COPIED_SECONDS: f64 = -0.006;

struct Request<'a> {
    coupled: Option<&'a Path>,
    path: &'a Path,
    last: i64,
    time_limit: Option<f64>,
    save_modulus: i64,
    watched: Option<&'a str>,
    decay: Option<f64>,
    temperature: Option<f64>,
}

impl<'a> Request<'a> {
    fn read(args: &mut Arguments<'a>) -> Outcome<Self> {
        let coupled = args.eat("-c").then(|| args.path()).transpose()?;
        let (path, goal) = (args.path()?, args.word("the iteration to run to")?);
        let count = |word, what| number(word, what, |n| n > 0 && is_index(n));
        let (last, time_limit) = match goal.strip_prefix('@') {
            Some(_) if coupled.is_some() => {
                return Err(Failure::usage("a coupled run cannot have a time limit"));
            }
            Some(minutes) => {
                (Log::MAX_INDEX, Some(60.0 * number(minutes, "a number of minutes", is_positive)?))
            }
            None => (count(goal, "an iteration, from 1 up")?, None),
        };
        let save_modulus = args
            .take_if(starts_with_digit)
            .map_or(Ok(1), |word| count(word, "a save-mod, from 1 up"))?;
        let watched = args.take_if(|word| word != "/");
        let (mut decay, mut temperature) = (None, None);
        if args.eat("/") {
            decay =
                Some(args.number("a decay, from 0 to 1", |decay| (0.0..=1.0).contains(&decay))?);
            temperature = args
                .optional("a temperature, from 0 up", |t| t == 0.0 || is_positive(t))?
                .filter(|&t| t != 1.0);
        }
        args.finish()?;
        Ok(Self { coupled, path, last, time_limit, save_modulus, watched, decay, temperature })
    }
}

fn run(args: &mut Arguments, out: &mut Out) -> Outcome {
    let request = Request::read(args)?;
    let (appender, mut log) = Appender::open(request.path)?;
    let (model, first) = (log.model()?, present(&log) + 1);
    if first > request.last {
        return Err(Failure::refusal(format!(
            "{} already goes up to iteration {}",
            request.path.display(),
            first - 1
        )));
    }
    if log.data().is_some() && !model.uses_data() {
        note(
            "Warning: the formulas use no inputs or targets, so the data specification is ignored",
        );
    }
    let schedule = schedule_at(&log, first)?;
    let mut sampler = bind(&schedule, &log, &model)?;
    (sampler.decay, sampler.temperature) = (request.decay, request.temperature.unwrap_or(1.0));
    let (state, seconds) = restore(&mut log, &schedule, model.state().len())?;
    let iteration = Iteration {
        decay: request.decay,
        temperature: request.temperature,
        seconds,
        ..Iteration::default()
    };
    let entry = Entry { iteration: Some(iteration), ..Entry::default() };
    let mut coupled = VecDeque::new();
    if let Some(path) = request.coupled {
        let indexes = Indexes { low: first, high: request.last, modulus: 1 };
        Log::open(path)?.entries(
            indexes,
            model.state().len(),
            Detail::Full,
            |entry| -> Outcome {
                coupled.push_back(entry.clone());
                Ok(())
            },
        )?;
    }
    let watcher = Watcher::new(&log, &model, &schedule, request.watched, entry.clone(), out)?;
    let cases = log.cases(&model)?;
    let density = Density::new(model, cases)?;

    let mut run = Run { sampler, state, density, watcher, appender, entry, coupled };
    let outcome = run.advance(first, &request, seconds);
    run.finish()?;
    outcome
}

fn bind(schedule: &Schedule, log: &Log, model: &ClassicModel) -> Outcome<Sampler> {
    if schedule.operations.is_empty() {
        return Err(log.lacks("operations; run mc-spec").into());
    }
    if schedule.ladder.is_none()
        && schedule.flattened().iter().any(|operation| operation.operator.tempers())
    {
        return Err(log
            .lacks("tempering schedule, which its operations need; run mc-temp-sched")
            .into());
    }
    let names: Vec<String> = model.state().iter().map(ToString::to_string).collect();
    let mut sampler = Sampler::new(schedule, &names)?;
    match log.latest(i64::MAX, Setting::step_sizes) {
        Some((_, sizes)) if sizes.len() == names.len() => {
            sampler.step_sizes_mut().copy_from_slice(sizes)
        }
        Some(_) => {
            return Err(log.lacks("step sizes for these variables; run dist-stepsizes").into());
        }
        None => {}
    }
    Ok(sampler)
}

/// The state that the log ends in, and the time that it has taken to get there.
fn restore(log: &mut Log, schedule: &Schedule, dim: usize) -> Outcome<(State, f64)> {
    let last = log.last_entry_index().map(|index| log.entry(index, dim)).transpose()?.flatten();
    let last = last.unwrap_or_else(|| Entry { position: vec![0.0; dim], ..Entry::default() });
    if last.temperature.is_some_and(|at| log.ladder().is_none_or(|ladder| at.index > ladder.top()))
    {
        return Err(log.lacks("tempering schedule with the temperature of its last state").into());
    }
    let is_new =
        log.latest(i64::MAX, Setting::operations).is_some_and(|(index, _)| index >= last.index);
    let seconds = last.iteration.as_ref().map_or(0.0, |iteration| iteration.seconds.max(0.0));
    let mut state = last.into_state(log.rng_at(i64::MAX)?);
    if is_new {
        state.tuning = Tuning::new(if schedule.is_tuned() { TUNING_ITERATIONS } else { 0 }, None);
    }
    Ok((state, seconds))
}

struct Run<'o> {
    sampler: Sampler,
    state: State,
    density: Density,
    watcher: Watcher<'o>,
    appender: Appender,
    /// The last entry saved.
    entry: Entry,
    /// What is still to come in the coupled log.
    coupled: VecDeque<Entry>,
}

impl Run<'_> {
    fn advance(&mut self, first: i64, request: &Request, earlier: f64) -> Outcome {
        let clock = Instant::now();
        let now = || earlier + clock.elapsed().as_secs_f64();
        let mut flushed = earlier;
        let mut next_save =
            (first + request.save_modulus - 1) / request.save_modulus * request.save_modulus;
        for index in first..=request.last {
            if request.time_limit.is_some_and(|limit| now() >= limit) {
                break;
            }
            self.watcher.start_iteration(index);
            let done = self.sampler.iterate(&mut self.state, &mut self.density, &mut self.watcher);
            done.map_err(|fault| Failure::refusal(format!("at iteration {index}, {fault}")))?;
            if index < next_save {
                continue;
            }
            next_save += request.save_modulus;
            let seconds = now();
            self.save(index, seconds, next_save > request.last)?;
            if self.has_coalesced() {
                return self.copy_coupled();
            }
            if seconds - flushed > FLUSH_SECONDS {
                self.appender.flush()?;
                flushed = seconds;
            }
        }
        Ok(())
    }

    fn save(&mut self, index: i64, seconds: f64, is_last: bool) -> Outcome {
        let energy = -self.sampler.log_density(&mut self.state, &mut self.density);
        let iteration = self.entry.capture(index, &self.state);
        (iteration.energy, iteration.seconds) = (energy, seconds);
        self.state.report.reset_counts();
        // On its own, the last state is quick for the next command to find.
        if is_last {
            self.appender.end_batch()?;
        }
        Ok(self.appender.push(&self.entry)?)
    }

    fn has_coalesced(&mut self) -> bool {
        let ours = &self.entry;
        let mut met = false;
        while let Some(theirs) = self.coupled.pop_front_if(|theirs| theirs.index <= ours.index) {
            met = (theirs.index, &theirs.position, &theirs.momentum)
                == (ours.index, &ours.position, &ours.momentum)
                && (&theirs.rng, theirs.temperature, theirs.level)
                    == (&ours.rng, ours.temperature, ours.level);
        }
        met
    }

    fn copy_coupled(&mut self) -> Outcome {
        for mut entry in self.coupled.drain(..) {
            entry.iteration.iter_mut().for_each(|iteration| iteration.seconds = COPIED_SECONDS);
            self.appender.push(&entry)?;
            self.entry = entry;
        }
        Ok(())
    }

    /// Keeps whatever was done, even if the run has failed.
    fn finish(&mut self) -> Outcome {
        if self.entry.index > 0 {
            self.appender.set(
                self.entry.index,
                &Setting::Acceptance(self.sampler.acceptance(&self.state)),
            )?;
        }
        let is_annealing = self.state.report.log_weight != 0.0;
        if !is_annealing
            && self.entry.iteration.as_ref().is_some_and(|last| last.energy == f64::INFINITY)
        {
            note(
                "Warning: the chain has ended where the energy is infinite or undefined, so its \
                 states are not draws. A chain starts at zero unless dist-initial says otherwise.",
            );
        }
        Ok(self.appender.flush()?)
    }
}
