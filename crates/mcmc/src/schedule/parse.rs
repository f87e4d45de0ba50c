//! From the text of a schedule to its operations.

use super::words::{ANY, Domain, NON_ZERO, POSITIVE, UNIT, Words, cut, split_outside_brackets};
use super::{
    Adaptation, Drift, Integrator, Interval, Ladder, MAX_GROUP_DEPTH, Operation, Operator,
    Schedule, ScheduleError, Selection, Shrinkage, SliceAxes, StepSize, Sweep,
};

type Parsed<T> = Result<T, ScheduleError>;

const NAMES: &str = "metropolis met met-1 rgrid-met rgrid-met-1 binary-gibbs gaussian-gibbs \
    heatbath radial-heatbath mix-momentum negate dynamic permuted-dynamic hybrid tempered-hybrid \
    spiral double-spiral nuts slice-1 slice-over slice slice-gaussian slice-inside slice-outside \
    sim-temp rand-dir neg-dir temp-trans AIS repeat end plot slevel multiply-stepsizes \
    set-adaptive-factor set-temp multiply-momentum set-momentum set-value";

pub(super) fn schedule(text: &str) -> Parsed<Schedule> {
    let mut words = Words::new(text);
    let operations = group(&mut words, 0)?;
    if words.eat("end") {
        return Err(words.error("this `end` closes no `repeat` or `temp-trans`"));
    }
    let (mut integrator, mut ladder) = (None, None);
    while words.eat("/") {
        if ladder.is_none() && words.eat("temperatures") {
            ladder = Some(Ladder::read(&mut words)?);
        } else if integrator.replace(Integrator::read(&mut words)?).is_some() {
            return Err(words.error("only one integrator can be given"));
        }
    }
    match words.peek() {
        Some(_) => Err(words.error_ahead("the operations must come before the first `/`")),
        None => Ok(Schedule { text: text.to_owned(), operations, integrator, ladder }),
    }
}

fn group(words: &mut Words, depth: usize) -> Parsed<Vec<Operation>> {
    let mut operations = Vec::new();
    while let Some(name) = words.take_if(|word| word != "end" && word != "/") {
        let start = words.place().start;
        let mut arguments = Arguments { words, name, step: None, on: Selection::All };
        let operator = arguments.operator()?;
        arguments.named_parameters(operator)?;
        let Arguments { step, on, .. } = arguments;
        let place = start..words.place().end;
        let (mut body, mut closed) = (Vec::new(), false);
        if matches!(operator, Operator::Repeat(_) | Operator::TemperedTransition) {
            if depth == MAX_GROUP_DEPTH {
                return Err(words.error(format!("groups may nest at most {MAX_GROUP_DEPTH} deep")));
            }
            body = group(words, depth + 1)?;
            closed = words.eat("end");
        }
        operations.push(Operation { operator, step, on, body, closed, place });
    }
    Ok(operations)
}

/// Reads what follows an operator's name.
struct Arguments<'w, 't> {
    words: &'w mut Words<'t>,
    name: &'t str,
    step: Option<StepSize>,
    on: Selection,
}

impl Arguments<'_, '_> {
    fn operator(&mut self) -> Parsed<Operator> {
        use Operator::*;
        Ok(match self.name {
            "metropolis" | "met" | "met-1" | "rgrid-met" | "rgrid-met-1" => self.metropolis()?,
            "binary-gibbs" => BinaryGibbs(self.gibbs()?),
            "gaussian-gibbs" => GaussianGibbs(self.gibbs()?),
            "heatbath" => Heatbath(self.optional("the decay", UNIT)?.unwrap_or(0.0)),
            "radial-heatbath" => RadialHeatbath,
            "mix-momentum" => {
                let domain = Domain { description: "zero or more", allows: |x| x >= 0.0 };
                MixMomentum(self.real("a factor", domain)?)
            }
            "negate" => Negate,
            "dynamic" | "permuted-dynamic" => self.dynamic()?,
            "hybrid" | "tempered-hybrid" => self.hybrid()?,
            "spiral" | "double-spiral" => {
                let temper = self.real("a tempering factor", POSITIVE)?;
                let steps = self.whole("a number of steps", 1)?;
                self.fixed_step_size()?;
                Spiral { temper, steps, double: self.name != "spiral" }
            }
            "nuts" => {
                self.step_size_or(None)?;
                Nuts
            }
            "slice-1" => self.slice_axis()?,
            "slice-over" => self.slice_over()?,
            "slice" | "slice-gaussian" | "slice-inside" | "slice-outside" => self.joint_slice()?,
            "sim-temp" => SimTemp,
            "rand-dir" => RandomDirection,
            "neg-dir" => NegateDirection,
            "temp-trans" => TemperedTransition,
            "AIS" | "ais" => Anneal,
            "repeat" => Repeat(self.whole("a number of repetitions", 1)?),
            "plot" => Plot,
            "slevel" => Level(self.drift()?),
            "multiply-stepsizes" => MultiplyStepsizes(self.real_then_range("a factor", POSITIVE)?),
            "set-adaptive-factor" => SetAdaptiveFactor(self.real("a factor", POSITIVE)?),
            "set-temp" => SetTemperature(self.whole("a temperature's index", 0)?),
            "multiply-momentum" => MultiplyMomentum(self.real("a factor", POSITIVE)?),
            "set-momentum" => SetMomentum(self.real("a value", ANY)?),
            "set-value" => SetValue(self.real_then_range("a value", ANY)?),
            _ => return Err(self.unknown()),
        })
    }

    fn unknown(&self) -> ScheduleError {
        if !self.name.starts_with(char::is_alphabetic) || ["auto", "on"].contains(&self.name) {
            return self.words.error("expected an operator here; the last takes no such argument");
        }
        let typed = self.name.to_lowercase();
        let advice = match mixwell_text::nearest(&typed, NAMES.split(' ')) {
            Some(name) => format!("did you mean `{name}`?"),
            None if typed == "hmc" => "write `heatbath hybrid STEPS STEPSIZE`".to_owned(),
            None => format!("the operators are {}", NAMES.replace(' ', ", ")),
        };
        self.words.error(format!("no operator has this name; {advice}"))
    }

    fn metropolis(&mut self) -> Parsed<Operator> {
        let single = self.name.ends_with("-1");
        let flags = self.flags(if single { "br" } else { "b" })?;
        self.step_size()?;
        if single {
            self.range()?;
        }
        let (grid, barker) = (self.name.starts_with("rgrid"), flags.contains('b'));
        Ok(Operator::Metropolis { grid, barker, sweep: single.then(|| sweep(&flags)) })
    }

    fn gibbs(&mut self) -> Parsed<Sweep> {
        let flags = self.flags("r")?;
        self.range()?;
        Ok(sweep(&flags))
    }

    fn dynamic(&mut self) -> Parsed<Operator> {
        let (mut measured, mut reject_above, mut adapt) = (false, None, None);
        while let Some(flag) = self.words.flag() {
            match flag.split_at(2) {
                ("-D", "") => {}
                ("-r", "") => reject_above = Some(10.0),
                ("-r", limit) => reject_above = Some(self.words.real(limit, "-r", POSITIVE)?),
                ("-a", settings) => adapt = Some(self.adaptation(settings, 0.01)?),
                _ => return Err(self.bad_flag("Dra")),
            }
            measured = true;
        }
        let steps = self.whole("a number of steps", 1)?;
        self.fixed_step_size()?;
        self.imply_adaptive(adapt);
        let permuted = self.name != "dynamic";
        Ok(Operator::Dynamic { permuted, steps, measured, reject_above, adapt })
    }

    fn hybrid(&mut self) -> Parsed<Operator> {
        let tempered = self.name != "hybrid";
        let temper = tempered.then(|| self.real("a tempering factor", POSITIVE)).transpose()?;
        let mut adapt = None;
        while let Some(flag) = self.words.flag() {
            match flag.split_at(2) {
                ("-D", "") => {}
                ("-a", settings) => adapt = Some(self.adaptation(settings, 0.1)?),
                _ => return Err(self.bad_flag("a")),
            }
        }
        let word = self.words.required("a number of steps")?;
        let words = &*self.words;
        let count = |part: Option<&str>, what| part.map_or(Ok(1), |n| words.whole(n, what, 1));
        let (length, rest) = cut(word, ':');
        let (steps, max_ok) = cut(length, '/');
        let steps = words.whole(steps, "the number of steps", 1)?;
        let (window, jump) = match (max_ok, rest.map(|rest| cut(rest, ':'))) {
            (None, Some((window, jump))) => (Some(window), jump),
            _ => (None, rest),
        };
        let (window, jump) = (count(window, "the window")?, count(jump, "the jump")?);
        if !steps.is_multiple_of(jump) {
            return Err(words.error("the number of steps must be a multiple of the jump"));
        }
        if window > steps / jump + 1 {
            return Err(words.error("the window cannot be longer than the trajectory"));
        }
        let operator = match max_ok {
            None => Operator::Hybrid { steps, window, jump, temper, adapt },
            Some(_) if tempered => return Err(words.error("only `hybrid` takes max-steps/max-ok")),
            Some(_) => Operator::HybridUntil { steps, max_ok: count(max_ok, "max-ok")?, jump },
        };
        self.step_size()?;
        self.imply_adaptive(adapt);
        self.range()?;
        Ok(operator)
    }

    /// The `[t][%f][/d]` after `-a`.
    fn adaptation(&self, settings: &str, default_target: f64) -> Parsed<Adaptation> {
        let (rest, alarm) = cut(settings, '/');
        let (target, rate) = cut(rest, '%');
        let setting = |part: Option<&str>, default| {
            part.map_or(Ok(default), |part| self.words.real(part, "each part of -a", POSITIVE))
        };
        Ok(Adaptation {
            target: setting(Some(target).filter(|target| !target.is_empty()), default_target)?,
            rate: setting(rate, 0.01)?,
            alarm: setting(alarm, 10.0)?,
        })
    }

    fn imply_adaptive(&mut self, adapt: Option<Adaptation>) {
        if let Some(step) = &mut self.step {
            step.adaptive |= adapt.is_some();
        }
    }

    fn slice_axis(&mut self) -> Parsed<Operator> {
        let (mut sweep, mut shrinkage) = (Sweep::InOrder, None);
        while let Some(flag) = self.words.flag() {
            match flag {
                "-r" => sweep = Sweep::OneAtRandom,
                "-s" => {
                    let (factor, threshold) = cut(self.words.required("a factor")?, '/');
                    let parts = factor.strip_prefix('-').unwrap_or(factor);
                    shrinkage = Some(Shrinkage {
                        to_rejected: !factor.starts_with('-'),
                        parts: self.words.whole(parts, "the factor", 1)?,
                        threshold: self.words.real(threshold.unwrap_or("0"), "a threshold", ANY)?,
                    });
                }
                _ => return Err(self.bad_flag("rs")),
            }
        }
        Ok(Operator::SliceAxis { sweep, shrinkage, interval: self.interval()? })
    }

    fn slice_over(&mut self) -> Parsed<Operator> {
        let sweep = sweep(&self.flags("r")?);
        let unsigned = |word: &str| word.starts_with(|c: char| c.is_ascii_digit() || c == '.');
        let word = self.words.take_if(unsigned).unwrap_or("0");
        let refinements = self.words.whole(word, "the number of refinements", 0)?;
        let word = self.words.take_if(unsigned).unwrap_or("0");
        let refresh = self.words.real(word, "the refresh probability", UNIT)?;
        Ok(Operator::SliceOver { sweep, refinements, refresh, interval: self.interval()? })
    }

    /// `[step-size [max-steps [first[:last]]]]`.
    fn interval(&mut self) -> Parsed<Interval> {
        self.step_size()?;
        let word = self.words.numeric().unwrap_or("0");
        let interval = match word.strip_prefix('-') {
            Some(limit) => Interval::Doubling(self.words.whole(limit, "max-steps", 1)?),
            None => {
                Interval::Stepping(Some(self.words.whole(word, "max-steps", 0)?).filter(|&n| n > 0))
            }
        };
        self.range()?;
        Ok(interval)
    }

    fn joint_slice(&mut self) -> Parsed<Operator> {
        let operator = match self.name {
            "slice" => Operator::SliceBox(match self.flags("gG")?.pop() {
                None => SliceAxes::All,
                Some('g') => SliceAxes::Steepest,
                Some(_) => SliceAxes::Steep,
            }),
            "slice-gaussian" => Operator::SliceGaussian { by_energy: !self.flags("e")?.is_empty() },
            "slice-inside" => Operator::SliceInside(self.whole("a number of steps", 1)?),
            _ => {
                let (steps, inside) = cut(self.words.required("a number of steps")?, '/');
                let inside = self.words.whole(inside.unwrap_or(steps), "a number of steps", 1)?;
                let steps = self.words.whole(steps, "a number of steps", 1)?;
                if inside > steps {
                    return Err(self.words.error("in-steps cannot be more than steps"));
                }
                Operator::SliceOutside { steps, inside }
            }
        };
        self.step_size()?;
        Ok(operator)
    }

    fn drift(&mut self) -> Parsed<Option<Drift>> {
        let domain = Domain { description: "from -1 to 1", allows: |x| x.abs() <= 1.0 };
        let Some(shift) = self.optional("the move", domain)? else { return Ok(None) };
        Ok(Some(Drift { shift, noise: self.optional("the random part", UNIT)?.unwrap_or(0.0) }))
    }

    fn step_size(&mut self) -> Parsed<()> {
        self.step_size_or(Some(1.0))
    }

    fn fixed_step_size(&mut self) -> Parsed<()> {
        self.step_size()?;
        if self.step.is_some_and(|step| step.size.is_none()) {
            let name = self.name;
            return Err(self.words.error(format!("`{name}` has no acceptance rate to tune by")));
        }
        Ok(())
    }

    /// `[^][-]size[:spread]`, where the size may be `auto`.
    fn step_size_or(&mut self, default: Option<f64>) -> Parsed<()> {
        let special = |word: &str| word.starts_with('^') || cut(word, ':').0 == "auto";
        let word = self.words.numeric().or_else(|| self.words.take_if(special)).unwrap_or("");
        let (size, spread) = cut(word.strip_prefix('^').unwrap_or(word), ':');
        let size = match size {
            "" => default,
            "auto" => None,
            _ => Some(self.words.real(size, "a step size", NON_ZERO)?),
        };
        let spread = spread.map(|spread| self.words.real(spread, "a step's spread", NON_ZERO));
        self.step = Some(StepSize {
            size: size.map(f64::abs),
            uniform: size.is_some_and(|size| size < 0.0),
            adaptive: word.starts_with('^'),
            spread: spread.transpose()?.unwrap_or(0.0),
        });
        Ok(())
    }

    /// `[first[:last]]`.
    fn range(&mut self) -> Parsed<()> {
        if let Some(word) = self.words.numeric() {
            let (first, last) = cut(word, ':');
            let last = self.words.whole(last.unwrap_or(first), "a coordinate", 0)?;
            let first = self.words.whole(first, "a coordinate", 0)?;
            if last < first {
                return Err(self.words.error("the last coordinate cannot come before the first"));
            }
            self.on = Selection::Range(first as usize, last as usize);
        }
        Ok(())
    }

    /// `[on name{,name}]`, with spaces allowed after the commas.
    fn named_parameters(&mut self, operator: Operator) -> Parsed<()> {
        use Operator::*;
        let selects = self.step.is_some()
            || matches!(operator, BinaryGibbs(_) | GaussianGibbs(_))
            || matches!(operator, MultiplyStepsizes(_) | SetValue(_));
        if !selects || !self.words.eat("on") {
            return Ok(());
        }
        if self.on != Selection::All {
            return Err(self.words.error("give a range of coordinates or `on`, not both"));
        }
        let mut names = Vec::new();
        loop {
            let list = self.words.take_if(|word| word != "/" && !word.trim_matches(',').is_empty());
            let list = list.ok_or_else(|| self.words.error_ahead("expected a parameter here"))?;
            let pieces = split_outside_brackets(list, |c| c == ',').into_iter();
            names.extend(pieces.filter(|at| !at.is_empty()).map(|at| list[at].replace('`', "")));
            if !list.ends_with(',') {
                self.on = Selection::Named(names);
                return Ok(());
            }
        }
    }

    /// The letters of any options given, each of which must be among `allowed`.
    fn flags(&mut self, allowed: &str) -> Parsed<String> {
        let mut letters = String::new();
        while let Some(flag) = self.words.flag() {
            if flag.len() != 2 || !allowed.contains(&flag[1..]) {
                return Err(self.bad_flag(allowed));
            }
            letters.push_str(&flag[1..]);
        }
        Ok(letters)
    }

    fn bad_flag(&self, allowed: &str) -> ScheduleError {
        let options: Vec<_> = allowed.chars().map(|letter| format!("-{letter}")).collect();
        let (name, options) = (self.name, options.join(", "));
        self.words.error(format!("`{name}` has no such option; it takes {options}"))
    }

    fn optional(&mut self, what: &str, domain: Domain) -> Parsed<Option<f64>> {
        self.words.numeric().map(|word| self.words.real(word, what, domain)).transpose()
    }

    fn real(&mut self, what: &str, domain: Domain) -> Parsed<f64> {
        let word = self.words.required(what)?;
        self.words.real(word, what, domain)
    }

    fn real_then_range(&mut self, what: &str, domain: Domain) -> Parsed<f64> {
        let value = self.real(what, domain)?;
        self.range()?;
        Ok(value)
    }

    fn whole(&mut self, what: &str, least: u32) -> Parsed<u32> {
        let word = self.words.required(what)?;
        self.words.whole(word, what, least)
    }
}

fn sweep(flags: &str) -> Sweep {
    if flags.contains('r') { Sweep::OneAtRandom } else { Sweep::InOrder }
}
