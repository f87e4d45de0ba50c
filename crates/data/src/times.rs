//! Dates and times from typed sources, as the labels that a CSV file would hold.

use foldhash::HashMap;

use crate::cells::{Cells, Kind};
use crate::column::Column;
use crate::levels::Levels;

const SECONDS_A_DAY: i64 = 86_400;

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
    /// A column of labels such as `2024-01-31` and `2024-01-31 09:30:00`, which sort in time order.
    pub fn from_times(name: impl Into<String>, ticks: &[Option<i64>], clock: Clock) -> Self {
        let ticks = ticks.to_vec();
        Self::deferred(name, ticks.len(), move || clock.cells(&ticks))
    }
}

impl Clock {
    pub(crate) fn cells(self, ticks: &[Option<i64>]) -> Cells {
        // Spelling a time takes longer than finding it among those that have been spelt.
        let (mut labels, mut known) = (Vec::new(), HashMap::default());
        let mut code = |ticks: i64| {
            *known.entry(ticks).or_insert_with(|| {
                labels.push(Some(self.label(ticks)));
                labels.len() as u32 - 1
            })
        };
        let codes: Vec<u32> =
            ticks.iter().map(|at| at.map_or(Levels::MISSING, &mut code)).collect();
        Cells::Labels(Levels::sorted(&labels, &codes), Kind::Text)
    }

    fn label(self, ticks: i64) -> String {
        match self {
            Self::Days => date(ticks),
            Self::TimeOfDay { per_second } => time(ticks, per_second),
            Self::Timestamp { per_second } => {
                let per_day = SECONDS_A_DAY * per_second;
                match (date(ticks.div_euclid(per_day)), ticks.rem_euclid(per_day)) {
                    (date, 0) => date,
                    (date, ticks) => format!("{date} {}", time(ticks, per_second)),
                }
            }
        }
    }
}

/// The Gregorian date. Years are counted from March, so that the leap day comes last.
fn date(days: i64) -> String {
    const DAYS_IN_400_YEARS: i128 = 146_097;
    let since_march_0000 = i128::from(days) + 719_468;
    let (era, day) = (
        since_march_0000.div_euclid(DAYS_IN_400_YEARS),
        since_march_0000.rem_euclid(DAYS_IN_400_YEARS),
    );
    let century = (day / 36_524).min(3);
    let day = day - 36_524 * century;
    let (olympiad, day) = (day / 1461, day % 1461);
    let year = (day / 365).min(3);
    let day = day - 365 * year;
    let month = (5 * day + 2) / 153;
    let year = 400 * era + 100 * century + 4 * olympiad + year + i128::from(month >= 10);
    format!("{year:04}-{:02}-{:02}", (month + 2) % 12 + 1, day - (153 * month + 2) / 5 + 1)
}

fn time(ticks: i64, per_second: i64) -> String {
    let (seconds, fraction) = (ticks / per_second, ticks % per_second);
    let whole = format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
    let digits = per_second.ilog10() as usize;
    if fraction == 0 {
        whole
    } else {
        format!("{whole}.{fraction:0digits$}").trim_end_matches('0').into()
    }
}
