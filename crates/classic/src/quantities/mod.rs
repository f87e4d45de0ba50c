//! The quantities that can be read from a log, each named by a letter: `t`, `E`, `w0`, `l@0:9`.

mod request;

use mixwell_mcmc::Ladder;

use self::request::Request;
use crate::{ClassicModel, Density, Detail, Entry, Failure, Iteration, Log, Name, Outcome};

/// The part of each table command's help that lists them.
macro_rules! help {
    ($before:literal) => {
        concat!(
            $before,
            "

A range is [low][:[high]][%mod], by default 1:. Quantities are written with nothing between them:
  u..z, u0..z9  state variables        t     index             k     minutes used
  E, E0, E1     energy, its hot part, the rest                 K, H  kinetic and total energy
  r  rejection rate   e  evaluations a slice   D  energy change of the last proposal
  f  step size factor   ^  adaptive factor   m  move along the trajectory   s  slevel's value
  qN, pN, sN    position, momentum and step size of coordinate N
  i, I, j, J    inverse temperature, its index, its direction, the colder index of that move
  Q, Q0         importance weight, and its log     F1, F2  tempered transitions' ratio
  P  log prior   l  mean minus log likelihood   l@, iN@, tN@  each case's, or @first:last"
        )
    };
}
pub(crate) use help;

#[derive(Clone, Copy)]
enum Quantity {
    Constant(f64),
    Index,
    Position(usize),
    Momentum(usize),
    StepSize(usize),
    Energy,
    HottestEnergy,
    ExcessEnergy,
    KineticEnergy,
    TotalEnergy,
    LogPrior,
    MeanCaseEnergy,
    CaseEnergy(usize),
    Beta,
    Rung,
    Direction,
    ColderRung,
    Level,
    /// Something that the iteration reported, with the quantity's modifier.
    Reported(fn(&Iteration, f64) -> f64, f64),
}

/// Some quantities, made ready for one log.
pub struct Quantities {
    columns: Vec<(String, Quantity)>,
    model: ClassicModel,
    /// Only if a quantity needs it, since it means reading the data.
    density: Option<Density>,
    ladder: Option<Ladder>,
    step_sizes: Vec<(i64, Vec<f64>)>,
    case_energies: Vec<f64>,
    values: Vec<f64>,
}

impl Quantities {
    pub fn new(text: &str, log: &Log) -> Outcome<Self> {
        let step_sizes = log
            .settings()
            .filter_map(|(index, setting)| Some((index, setting.step_sizes()?.to_vec())));
        let mut quantities = Self {
            columns: Vec::new(),
            model: log.model()?,
            density: None,
            ladder: log.ladder().cloned(),
            step_sizes: step_sizes.collect(),
            case_energies: Vec::new(),
            values: Vec::new(),
        };
        quantities.add(text, log)?;
        Ok(quantities)
    }

    /// Adds the quantities of `text` after those that there are.
    pub fn add(&mut self, text: &str, log: &Log) -> Outcome {
        for request in Request::parse_all(text)? {
            let is_data = "it".contains(request.letter) && request.modifier.is_some();
            if self.density.is_none() && (is_data || "EHPl".contains(request.letter)) {
                let cases = log
                    .data()
                    .filter(|_| self.model.is_bayesian())
                    .map(|data| data.training_cases());
                self.density =
                    Some(Density::new(self.model.clone(), cases.transpose()?.unwrap_or_default())?);
            }
            let unknown = || {
                Failure::refusal(format!("{} has no quantity `{request}`", log.path().display()))
            };
            match request.range {
                None => self
                    .columns
                    .push((request.to_string(), self.scalar(&request).ok_or_else(unknown)?)),
                Some(range) => {
                    let elements = self.array(&request, range).ok_or_else(unknown)?;
                    let name = Request { range: None, ..request };
                    let labelled = (range.0..)
                        .zip(elements)
                        .map(|(i, element)| (format!("{name}@{i}"), element));
                    self.columns.extend(labelled);
                }
            }
        }
        Ok(())
    }

    pub fn labels(&self) -> impl ExactSizeIterator<Item = &str> {
        self.columns.iter().map(|(label, _)| label.as_str())
    }

    pub fn len(&self) -> usize {
        self.columns.len()
    }

    /// The number of state variables.
    pub fn dim(&self) -> usize {
        self.model.state().len()
    }

    /// How much of each entry it takes to work them out.
    pub fn detail(&self) -> Detail {
        use Quantity::*;
        let is_full = |(_, quantity): &(_, Quantity)| {
            matches!(quantity, Momentum(_) | KineticEnergy | TotalEnergy | Level | Reported(..))
        };
        if self.columns.iter().any(is_full) { Detail::Full } else { Detail::Brief }
    }

    fn scalar(&self, request: &Request) -> Option<Quantity> {
        use Quantity::*;
        let (dim, rows) =
            (self.dim(), self.density.as_ref().map_or(0, |density| density.cases().rows));
        Some(match (request.letter, request.modifier) {
            ('u'..='z', digit) => {
                Position(self.model.state().binary_search(&Name::new(request.letter, digit)?).ok()?)
            }
            ('t', None) => Index,
            ('q', Some(k)) if k < dim => Position(k),
            ('p', Some(k)) if k < dim => Momentum(k),
            ('s', Some(k)) if k < dim => StepSize(k),
            ('s', None) => Level,
            ('E', None) => Energy,
            ('E', Some(0)) => HottestEnergy,
            ('E', Some(1)) => ExcessEnergy,
            ('K', None) => KineticEnergy,
            ('K', Some(0)) => Constant(dim as f64 / 2.0),
            ('H', None) => TotalEnergy,
            ('P', None) if self.model.is_bayesian() => LogPrior,
            ('l', None) if rows > 0 => MeanCaseEnergy,
            ('i', None) => Beta,
            ('I', None) => Rung,
            ('j', None) => Direction,
            ('J', None) => ColderRung,
            (letter, modifier) => {
                Reported(reported(letter, modifier)?, modifier.unwrap_or(0) as f64)
            }
        })
    }

    fn array(
        &self,
        request: &Request,
        (low, high): (usize, Option<usize>),
    ) -> Option<Vec<Quantity>> {
        const MAX_COUNTED: usize = 1_000_000;
        if request.letter == '#' {
            let modulus =
                Some(request.modifier.unwrap_or(usize::MAX)).filter(|&modulus| modulus > 0)?;
            let counted = low..=high.filter(|high| high - low < MAX_COUNTED)?;
            return Some(counted.map(|i| Quantity::Constant((i % modulus) as f64)).collect());
        }
        let cases = self.density.as_ref()?.cases();
        let high =
            high.or(cases.rows.checked_sub(1)).filter(|&high| low <= high && high < cases.rows)?;
        let column = match (request.letter, request.modifier) {
            ('l', None) => return Some((low..=high).map(Quantity::CaseEnergy).collect()),
            ('i', Some(n)) => cases.inputs.get(n)?,
            ('t', Some(n)) => cases.targets.get(n)?,
            _ => return None,
        };
        Some(column[low..=high].iter().copied().map(Quantity::Constant).collect())
    }

    /// The value of each at one entry of the log.
    pub fn evaluate(&mut self, entry: &Entry) -> Outcome<&[f64]> {
        self.values.clear();
        self.case_energies.clear();
        for column in 0..self.columns.len() {
            let value = self.value(self.columns[column].1, entry).ok_or_else(|| {
                Failure::refusal(format!(
                    "`{}` has no value at index {}",
                    self.columns[column].0, entry.index
                ))
            })?;
            self.values.push(value);
        }
        Ok(&self.values)
    }

    fn value(&mut self, quantity: Quantity, entry: &Entry) -> Option<f64> {
        use Quantity::*;
        let x = &entry.position[..];
        Some(match quantity {
            Constant(value) => value,
            Index => entry.index as f64,
            Position(k) => x[k],
            Momentum(k) => entry.momentum.get(k).copied().unwrap_or(0.0),
            StepSize(k) => {
                let set =
                    self.step_sizes.iter().rev().find(|(index, _)| *index < entry.index.max(1));
                set.map_or(Some(1.0), |(_, sizes)| sizes.get(k).copied())?
            }
            Energy => self.density.as_mut()?.energy(x),
            HottestEnergy => self.density.as_mut()?.hottest_energy(x),
            ExcessEnergy => self.value(Energy, entry)? - self.value(HottestEnergy, entry)?,
            KineticEnergy => entry.momentum.iter().fold(0.0, |sum, p| sum + p * p / 2.0),
            TotalEnergy => self.value(Energy, entry)? + self.value(KineticEnergy, entry)?,
            LogPrior => -self.value(HottestEnergy, entry)?,
            MeanCaseEnergy => mixwell_stats::mean(self.density.as_mut()?.energy_by_case(x)),
            CaseEnergy(row) => {
                if self.case_energies.is_empty() {
                    self.case_energies.extend(self.density.as_mut()?.energy_by_case(x));
                }
                self.case_energies[row]
            }
            Beta => self.ladder.as_ref().map_or(1.0, |ladder| ladder.rung(entry.rung(ladder)).beta),
            Rung => entry.rung(self.ladder.as_ref()?) as f64,
            Direction => {
                if entry.temperature?.cooling {
                    1.0
                } else {
                    -1.0
                }
            }
            ColderRung => entry.temperature?.index as f64 + f64::from(entry.temperature?.cooling),
            Level => entry.level.map_or(0.0, |level| level.value),
            Reported(figure, modifier) => figure(entry.iteration.as_ref()?, modifier),
        })
    }
}

/// The quantities that describe how an iteration went.
fn reported(letter: char, modifier: Option<usize>) -> Option<fn(&Iteration, f64) -> f64> {
    fn start(it: &Iteration) -> f64 {
        it.report.spiral.0.into()
    }
    fn turn(it: &Iteration) -> f64 {
        it.report.spiral.1.into()
    }
    fn end(it: &Iteration) -> f64 {
        start(it) + it.report.moved as f64
    }
    fn ended_streak(it: &Iteration) -> f64 {
        it.report.streak.min(0).unsigned_abs() as f64
    }
    Some(match (letter, modifier) {
        ('r', None) => |it, _| it.report.rejections as f64 / it.report.proposals as f64,
        ('e', None) => |it, _| it.report.slice_evaluations as f64 / it.report.slices as f64,
        ('D', None) => |it, _| it.report.energy_change.min(1000.0),
        ('D', Some(_)) => |it, most| it.report.energy_change.min(most),
        ('f', None) => |it, _| it.report.step_factor,
        ('^', None) => |it, _| it.report.adaptive_factor,
        ('d', None) => |it, _| it.decay.unwrap_or(-1.0),
        ('T', None) => |it, _| it.temperature.unwrap_or(1.0),
        ('k', None) => |it, _| it.seconds / 60.0,
        ('Q', None) => |it, _| it.report.log_weight.exp(),
        ('Q', Some(0)) => |it, _| it.report.log_weight,
        ('Q', Some(_)) => |it, depth| it.report.log_weight.max(-depth),
        ('F', Some(1)) => |it, _| it.report.log_ratio.map_or(f64::NAN, |(first, _)| first.exp()),
        ('F', Some(2)) => |it, _| it.report.log_ratio.map_or(f64::NAN, |(_, both)| both.exp()),
        ('C', Some(0)) => |it, _| it.report.streak.max(0) as f64,
        ('C', Some(1)) => |it, _| ended_streak(it),
        ('C', Some(_)) => |it, n| {
            let c = ended_streak(it) / n;
            n * n * c * (1.0 - (-0.6 * c - c * c).exp())
        },
        ('m', None) => |it, _| it.report.moved as f64,
        ('m', Some(0)) => |it, _| end(it),
        ('m', Some(1)) => |it, _| start(it),
        ('m', Some(2)) => |it, _| turn(it),
        ('m', Some(3)) => |it, _| end(it) - turn(it),
        ('m', Some(4)) => |it, _| start(it) - turn(it),
        ('m', Some(5)) => |it, _| (end(it) - turn(it)).abs() - (start(it) - turn(it)).abs(),
        _ => return None,
    })
}
