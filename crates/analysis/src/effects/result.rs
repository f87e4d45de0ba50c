//! The draws of some effects, and the tables made of them.

use mixwell_run::{Digits, Frame, Interval, Warning};

use super::Axis;
use crate::prediction::Groups;
use crate::prediction::interval::{Figures, Intervals, noise};

/// Effects, draw by draw.
#[derive(Clone, Debug)]
pub struct EffectDraws {
    /// What is averaged, such as the response's name.
    pub name: String,
    /// What tells the lines apart.
    pub axes: Vec<Axis>,
    /// Each effect.
    pub lines: Vec<Line>,
    /// Which effects the groups had, if the model has any.
    pub groups: Option<Groups>,
    /// The number of distinct rows that were averaged, and the number that there are.
    pub rows: (usize, usize),
    /// What a contrast is if there is no effect.
    pub(super) threshold: Option<f64>,
    pub(super) warnings: Vec<Warning>,
}

/// One effect.
#[derive(Clone, Debug)]
pub struct Line {
    /// Its place along each axis.
    pub places: Vec<usize>,
    /// Its value in each draw.
    pub draws: Vec<f64>,
}

impl EffectDraws {
    pub(super) fn keep_axes(&mut self, keep: impl Fn(usize, &Axis) -> bool) {
        let kept = Vec::from_iter((0..self.axes.len()).filter(|&it| keep(it, &self.axes[it])));
        self.axes = kept.iter().map(|&it| self.axes[it].clone()).collect();
        for line in &mut self.lines {
            line.places = kept.iter().map(|&it| line.places[it]).collect();
        }
    }

    /// The axes' columns, with each line `times` times. One whose name is `taken` gets a dot before it.
    fn keys(&self, times: usize, taken: &[&str]) -> Frame {
        self.axes.iter().enumerate().fold(Frame::new(), |frame, (place, axis)| {
            let places =
                self.lines.iter().flat_map(|line| std::iter::repeat_n(line.places[place], times));
            let mut name = axis.name.clone();
            while taken.contains(&name.as_str()) || frame.column(&name).is_some() {
                name.insert(0, '.');
            }
            match axis.numbers.as_ref().filter(|_| axis.kind.is_none()) {
                Some(numbers) => {
                    let exact = Digits::Uncertain(vec![0.0; self.lines.len() * times]);
                    frame.numbers(name, places.map(|it| numbers[it]), exact)
                }
                None => frame.text(name, places.map(|it| &axis.labels[it])),
            }
        })
    }

    /// A line for each effect: its columns' values, then `mean`, `sd`, `q5`, `median` and `q95`. A
    /// difference also has `p_above_0`, and a ratio `p_above_1`.
    pub fn table(&self, interval: Interval) -> Frame {
        let mut intervals = Intervals::new(interval);
        let figures = Vec::from_iter(
            self.lines.iter().map(|line| intervals.figures(&mut line.draws.clone())),
        );
        let [lower, upper] = interval.names();
        let names = ["mean", "sd", &lower, "median", &upper];
        let cells = |it: &Figures| [it.mean, it.sd, it.lower, it.median, it.upper];
        let mut frame = self.keys(1, &names);
        for (place, name) in names.into_iter().enumerate() {
            let digits = Digits::Uncertain(figures.iter().map(Figures::precision).collect());
            frame = frame.numbers(name, figures.iter().map(|it| cells(it)[place]), digits);
        }
        if let Some(threshold) = self.threshold {
            let above = |line: &Line| {
                line.draws.iter().filter(|&&it| it > threshold).count() as f64
                    / line.draws.len() as f64
            };
            frame = frame.numbers(
                format!("p_above_{threshold}"),
                self.lines.iter().map(above),
                Digits::Decimals(3),
            );
        }
        let undefined = figures
            .iter()
            .any(|it| it.median.is_nan())
            .then(|| Warning::Undefined(self.name.clone()));
        frame
            .warned(self.warnings.clone())
            .warned(noise(figures.iter().map(|it| it.is_noisy)))
            .warned(undefined)
    }

    /// A line for each effect and `.draw`, with its `value`.
    pub fn draws_table(&self) -> Frame {
        let draws = self.lines.first().map_or(0, |line| line.draws.len());
        let values = self.lines.iter().flat_map(|line| line.draws.iter().copied());
        self.keys(draws, &[".draw", "value"])
            .integers(".draw", self.lines.iter().flat_map(|_| 1..=draws as i64))
            .numbers("value", values, Digits::Significant(4))
            .warned(self.warnings.clone())
    }

    /// A sentence on the group effects, or nothing if the model has none.
    pub fn about_groups(&self) -> &'static str {
        match self.groups {
            Some(Groups::None) => "Group effects are zero, as in a typical group.",
            Some(Groups::Fitted) => "Each row has its own group's effects.",
            Some(Groups::New) => "Group effects are averaged over new groups.",
            None => "",
        }
    }
}
