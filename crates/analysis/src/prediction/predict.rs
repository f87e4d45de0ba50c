//! Expected values, class probabilities and new observations: summarised, or draw by draw.

use mixwell_data::Table;
use mixwell_run::{Digits, Error, Frame, Result, Warning, memory};
use mixwell_stats::mean;

use super::interval::Intervals;
use super::{Predictor, Series, Target};

impl Predictor<'_> {
    /// A line for each row, in order: `mean`, `q5` and `q95` of the expected value and `pred_q5` and
    /// `pred_q95` of a new observation or, for classes, `predicted` and each `p[LEVEL]`.
    ///
    /// A row with a blank predictor has missing values. So that lines and rows always match, rows
    /// that were dropped from the fit are included.
    pub fn predict(&self) -> Result<Frame> {
        let target = self.target()?;
        let model = self.fit.model()?;
        let every_row: Option<&Table> = self.new.or(model.kept_rows().and(model.source_table()));
        let own = Predictor { new: every_row, ..*self };
        let frame = match target.classes() {
            Some(classes) => own.predict_classes(target, classes),
            None => own.predict_numbers(target),
        }?;
        let last = frame.columns().last().and_then(|(name, _)| frame.numbers_of(name));
        let mut empty = (1..).zip(last.unwrap_or_default()).filter(|(_, value)| value.is_nan());
        let warning =
            empty.next().map(|(first, _)| Warning::Unpredicted { rows: 1 + empty.count(), first });
        Ok(frame.warned(warning))
    }

    fn predict_numbers(&self, target: Target) -> Result<Frame> {
        let rows = self.each_block(2, |block, scratch| {
            let mut values =
                block.evaluate(&[Series::Mean(target), Series::Replicate(target)], scratch);
            let mut intervals = Intervals::default();
            let summarise = |row| {
                if !block.can_predict(row) {
                    return [f64::NAN; 5];
                }
                let centre = mean(values.get(0, row));
                let [[a, b], [c, d]] = [0, 1].map(|series| intervals.of(values.get(series, row)));
                [centre, a, b, c, d]
            };
            Ok((0..block.len()).map(summarise).collect())
        })?;
        let digits = || Digits::Uncertain(rows.iter().map(|row| (row[2] - row[1]) / 3.3).collect());
        let names = ["mean", "q5", "q95", "pred_q5", "pred_q95"].into_iter().enumerate();
        Ok(names.fold(Frame::new(), |frame, (i, name)| {
            frame.numbers(name, rows.iter().map(|row| row[i]), digits())
        }))
    }

    fn predict_classes(&self, target: Target, classes: &[String]) -> Result<Frame> {
        let series: Vec<Series> =
            (0..classes.len()).map(|class| Series::Probability(target, class)).collect();
        let draws = self.draw_count() as f64;
        let means = self.each_block(0, |block, _| {
            let mut sums = vec![vec![0.0; block.len()]; classes.len()];
            block.each_draw(&series, |_, class, values| {
                sums[class].iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
            });
            let divisor = |row| if block.can_predict(row) { draws } else { f64::NAN };
            Ok((0..block.len())
                .flat_map(|row| sums.iter().map(move |sums| sums[row] / divisor(row)))
                .collect())
        })?;
        let rows = || means.chunks_exact(classes.len());
        let predicted = rows().map(|row| likeliest(row).map_or("", |class| &classes[class]));
        let with_class = |frame: Frame, (class, label): (usize, &String)| {
            frame.numbers(format!("p[{label}]"), rows().map(|row| row[class]), Digits::Decimals(3))
        };
        Ok(classes.iter().enumerate().fold(Frame::new().text("predicted", predicted), with_class))
    }

    /// The expected value of each row (for classes, the probability of `class`) in each draw.
    pub fn expected(&self, class: Option<usize>) -> Result<Vec<Vec<f64>>> {
        let target = self.target()?;
        self.by_row(class.map_or(Series::Mean(target), |class| Series::Probability(target, class)))
    }

    /// A new observation of each row in each draw; for classes, the class's place among the levels.
    pub fn replicates(&self) -> Result<Vec<Vec<f64>>> {
        self.by_row(Series::Replicate(self.target()?))
    }

    /// The log likelihood of each row in each draw: of the chosen response, or of all that it observes.
    pub fn log_likelihood(&self) -> Result<Vec<Vec<f64>>> {
        self.targets()?;
        let line = self.response.map(|_| self.target()).transpose()?.map(|target| target.line);
        self.by_row(Series::LogLikelihood(line))
    }

    /// The observed value of each row, as [`replicates`](Self::replicates) codes it; NaN if missing.
    pub fn observed(&self) -> Result<Vec<f64>> {
        let target = self.target()?;
        self.draws(Some(1)).each_block(0, |block, _| Ok(block.observations(target).values))
    }

    /// The labels of the response's classes, if it has any.
    pub fn classes(&self) -> Result<Option<Vec<String>>> {
        Ok(self.target()?.classes().map(<[String]>::to_vec))
    }

    /// Every draw of `series`, for each row. Unlike the summaries, this holds rows times draws.
    fn by_row(&self, series: Series) -> Result<Vec<Vec<f64>>> {
        self.each_block(1, |block, scratch| {
            let mut values = block.evaluate(&[series], scratch);
            let copy = |row| {
                let is_there = match series {
                    Series::LogLikelihood(line) => block.can_score(line.unwrap_or(0), row),
                    _ => block.can_predict(row),
                };
                let mut draws = memory::zeros(values.get(0, row).len())?;
                if is_there {
                    draws.copy_from_slice(values.get(0, row))
                } else {
                    draws.fill(f64::NAN)
                }
                Ok::<_, Error>(draws)
            };
            (0..block.len()).map(copy).collect()
        })
    }
}

/// The first class with the highest probability, unless they are missing.
pub(super) fn likeliest(probabilities: &[f64]) -> Option<usize> {
    let highest = probabilities.iter().copied().fold(f64::NAN, f64::max);
    probabilities.iter().position(|&probability| probability == highest)
}
