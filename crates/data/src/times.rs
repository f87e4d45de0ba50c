//! Dates and times. They are held as labels, which as numbers are days since 1970 or seconds.

use foldhash::HashMap;
use jiff::civil::{DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::{SignedDuration, Timestamp};
use mixwell_system::memory;
use serde::{Deserialize, Serialize};

use crate::cells::{Cells, Kind};
use crate::column::Column;
use crate::levels::Levels;

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
const SECONDS_A_DAY: f64 = 86_400.0;

/// What the integers of a column of dates or times count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// Days since 1970.
    Days,
    /// Ticks since 1970.
    Timestamp {
        /// Ticks in a second: a power of ten.
        per_second: i64,
    },
    /// Ticks since midnight.
    TimeOfDay {
        /// Ticks in a second: a power of ten.
        per_second: i64,
    },
}

impl Column {
    /// A column of times, whose labels are such as `2024-01-31` and `2024-01-31 09:30:00`.
    pub fn from_times(name: impl Into<String>, ticks: &[Option<i64>], clock: Clock) -> Self {
        let ticks = memory::collect(ticks.iter().copied());
        Self::deferred(name, ticks.len(), move || clock.cells(&ticks))
    }
}

impl Clock {
    pub(crate) fn cells(self, ticks: &[Option<i64>]) -> Cells {
        // Each time may be distinct, and have a label and two places in maps.
        memory::require::<[u8; 160]>(ticks.len());
        let mut places: HashMap<i64, u32> = ticks.iter().flatten().map(|&at| (at, 0)).collect();
        let mut distinct: Vec<i64> = places.keys().copied().collect();
        distinct.sort_unstable();
        places.extend(distinct.iter().copied().zip(0..));
        let label = |&at: &i64| Some(self.label(at).unwrap_or_else(|| at.to_string()));
        let code = |at: &Option<i64>| at.map_or(Levels::MISSING, |at| places[&at]);
        let labels = Vec::from_iter(distinct.iter().map(label));
        let levels = Levels::in_order(&labels, &Vec::from_iter(ticks.iter().map(code)));
        let is_clock = matches!(self, Self::TimeOfDay { .. });
        Cells::Labels(levels, Kind::Time(if is_clock { Notation::Clock } else { Notation::Plain }))
    }

    /// `None` past the year 9999.
    fn label(self, ticks: i64) -> Option<String> {
        let since = match self {
            Self::Days => SignedDuration::from_secs(ticks.checked_mul(SECONDS_A_DAY as i64)?),
            Self::Timestamp { per_second } | Self::TimeOfDay { per_second } => {
                let nanoseconds = ticks % per_second * (1_000_000_000 / per_second);
                SignedDuration::new(ticks / per_second, nanoseconds as i32)
            }
        };
        let at = EPOCH.checked_add(since).ok()?;
        Some(match self {
            Self::TimeOfDay { .. } => at.time().to_string(),
            _ if at.time() == Time::MIN => at.date().to_string(),
            _ => format!("{} {}", at.date(), at.time()),
        })
    }
}

/// How a column spells its times.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Notation {
    /// Dates with the year first or the month by name, as in `2024-01-31` and `31 Jan 2024`.
    Plain,
    /// Also `31/01/2024`.
    DayFirst,
    /// Also `01/31/2024`.
    MonthFirst,
    /// One of those two, where no date shows which.
    Unsure,
    /// Durations and times of day, as in `1:30:00` and `2 days 01:30:00`.
    Clock,
}

const PLAIN: [&str; 9] = [
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%d%b%Y",
    "%d %b %Y",
    "%d %B %Y",
    "%b %d, %Y",
    "%B %d, %Y",
];
const DAY_FIRST: [&str; 4] = ["%d/%m/%Y", "%d.%m.%Y", "%d-%m-%Y", "%d/%m/%y"];
const MONTH_FIRST: [&str; 3] = ["%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y"];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];

impl Notation {
    /// The notation of most of `labels`, if they are times. `fitted` settles a doubt.
    pub(crate) fn of(labels: &[&str], fitted: Option<Kind>) -> Option<Self> {
        let count = |notation: Self, labels: &[&str]| {
            labels.iter().filter(|label| notation.value(label).is_some()).count()
        };
        let sample = &labels[..labels.len().min(64)];
        let candidates = [Self::MonthFirst, Self::DayFirst, Self::Clock, Self::Plain];
        let counts = candidates.into_iter().map(|notation| (count(notation, sample), notation));
        let (most, best) = counts.max_by_key(|(count, _)| *count)?;
        if 2 * most <= sample.len() || matches!(best, Self::Clock | Self::Plain) {
            return (2 * most > sample.len()).then_some(best);
        }
        Some(match (count(Self::DayFirst, labels), count(Self::MonthFirst, labels), fitted) {
            (days, months, _) if days > months => Self::DayFirst,
            (days, months, _) if days < months => Self::MonthFirst,
            (.., Some(Kind::Time(known @ (Self::DayFirst | Self::MonthFirst)))) => known,
            _ => Self::Unsure,
        })
    }

    /// A date as days since 1970, and any other time as seconds.
    pub(crate) fn value(self, label: &str) -> Option<f64> {
        if label.len() < 6 || !label.contains(|letter: char| letter.is_ascii_digit()) {
            return None;
        }
        match self {
            Self::Plain => days(label, &PLAIN).or_else(|| {
                Some(label.parse::<Timestamp>().ok()?.as_duration().as_secs_f64() / SECONDS_A_DAY)
            }),
            Self::DayFirst => days(label, &DAY_FIRST).or_else(|| Self::Plain.value(label)),
            Self::MonthFirst => days(label, &MONTH_FIRST).or_else(|| Self::Plain.value(label)),
            Self::Unsure => {
                Self::DayFirst.value(label).filter(|&it| Self::MonthFirst.value(label) == Some(it))
            }
            Self::Clock => seconds(label),
        }
    }

    /// Why `label` has no value.
    pub(crate) fn fault(self, label: &str) -> &'static str {
        match self {
            Self::Unsure if Self::DayFirst.value(label).is_some() => {
                "could have the day or the month first, and no other date shows which; write \
                 dates as 2024-01-31"
            }
            Self::Clock => "is not a time; correct it, or leave the cell blank if it is missing",
            _ => {
                "is not a date like the others; correct it, or leave the cell blank if it is missing"
            }
        }
    }
}

fn days(label: &str, formats: &[&str]) -> Option<f64> {
    formats.iter().find_map(|format| {
        let (fields, len) = BrokenDownTime::parse_prefix(format, label).ok()?;
        let date = fields.to_date().ok()?;
        // `%Y` takes fewer than four digits too, as in a version number.
        if date.year() < 1000 && !label.contains(&format!("{:04}", date.year())) {
            return None;
        }
        let time = match &label[len..] {
            "" => Time::MIN,
            rest => {
                let rest = rest.strip_prefix([' ', 'T'])?.trim_end_matches(" UTC");
                TIMES.iter().find_map(|format| Time::strptime(format, rest).ok())?
            }
        };
        Some(date.to_datetime(time).duration_since(EPOCH).as_secs_f64() / SECONDS_A_DAY)
    })
}

fn seconds(label: &str) -> Option<f64> {
    let (days, clock): (i32, _) = match label.split_once(" day") {
        Some((days, rest)) => (days.parse().ok()?, rest.trim_start_matches(['s', ',', ' '])),
        None => (0, label),
    };
    let clock: SignedDuration = Some(clock).filter(|it| it.contains(':'))?.parse().ok()?;
    Some(f64::from(days) * SECONDS_A_DAY + clock.as_secs_f64())
}
