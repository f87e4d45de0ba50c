//! Expected values, class probabilities and new observations: summarised, or draw by draw.

use mixwell_run::{Digits, Error, Frame, Result, Warning, memory};

use super::interval::{Figures, Intervals, noise};
use super::{Estimand, Groups, Predictor, Question, Series, Target};

/// The most numbers in a table of draws.
pub(crate) const MOST_DRAWN: usize = 100_000_000;

impl Predictor<'_> {
    /// A line for each row, in order. For numbers: `mean`, `q5` and `q95` of the expected value,
    /// `pred_q5` and `pred_q95` of a new observation, and the expected value's `median`. For classes:
    /// `predicted`, each `p[LEVEL]`, and each `q5[LEVEL]` and `q95[LEVEL]`.
    ///
    /// A row with a blank predictor has missing values. So that lines and rows always match, rows
    /// that were dropped from the fit are included.
    ///
    /// With several responses and none chosen, each has these columns, as in `mean[y]`.
    pub fn predict(&self) -> Result<Frame> {
        let mut names = self.unchosen();
        if let Some(parameter) = self.estimand.parameter {
            let all = self.fit.family_parameters().unwrap_or_default();
            let has_it = |own: Target| {
                all.iter().any(|it| it.name == parameter && own.is_called(&it.response))
            };
            names.retain(|name| self.response(Some(name)).target().is_ok_and(has_it));
        }
        if names.len() < 2 {
            return self.predict_one();
        }
        let mut all = Frame::new();
        for name in names {
            let estimand = Estimand { response: Some(&name), ..self.estimand };
            let own = Predictor { estimand, ..*self }.predict_one()?;
            let news = own.warnings().to_vec();
            all = own.into_columns().into_iter().fold(all.warned(news), |all, (column, values)| {
                match column.strip_suffix(']') {
                    Some(open) => all.with(format!("{open},{name}]"), values),
                    None => all.with(format!("{column}[{name}]"), values),
                }
            });
        }
        Ok(all)
    }

    fn predict_one(&self) -> Result<Frame> {
        self.answer(|own, question| {
            let (labels, series) = question.outputs();
            match series[..] {
                [only] if question.is_response() => {
                    own.predict_numbers(&[only, Series::Replicate(own.target()?)])
                }
                [only] => own.predict_numbers(&[only]),
                _ => own.predict_several(&labels, &series, question.is_response()),
            }
        })
    }

    /// A line for each `row` and `.draw`, both from 1: the `expected` value or each `p[LEVEL]`, and
    /// a new observation, `predicted`. Of a parameter, its `value`.
    pub fn predict_draws(&self) -> Result<Frame> {
        self.answer(|own, question| {
            let (labels, series) = question.outputs();
            let (rows, draws) = (own.cases()?.rows(), own.draw_count());
            if rows.saturating_mul(draws * (series.len() + 3)) > MOST_DRAWN {
                return Err(Error::invalid(format!(
                    "{draws} draws of {rows} rows make over {MOST_DRAWN} numbers, which is the limit; \
                     use fewer draws or rows"
                )));
            }
            let lines = || 0..(rows * draws) as i64;
            let mut frame = Frame::new()
                .integers("row", lines().map(|line| line / draws as i64 + 1))
                .integers(".draw", lines().map(|line| line % draws as i64 + 1));
            let digits = Digits::Significant(4);
            for (label, &one) in labels.iter().zip(&series) {
                let name = match (series.len(), question.is_response()) {
                    (1, true) => "expected".into(),
                    (1, false) => "value".into(),
                    (_, true) => format!("p[{label}]"),
                    (_, false) => format!("value[{label}]"),
                };
                frame = frame.numbers(name, own.by_row(one)?.into_iter().flatten(), digits.clone());
            }
            if !question.is_response() {
                return Ok(frame);
            }
            let drawn = own.replicates()?.into_iter().flatten();
            let label = |code: f64| if code.is_nan() { "" } else { &labels[code as usize] };
            Ok(match own.target()?.classes() {
                Some(_) => frame.text("predicted", drawn.map(label)),
                None => frame.numbers("predicted", drawn, digits),
            })
        })
    }

    /// Makes a frame of the estimand in every row, and adds what is amiss with the rows.
    fn answer(&self, job: impl Fn(&Predictor, &Question) -> Result<Frame>) -> Result<Frame> {
        let model = self.fit.model()?;
        let question = Question::new(self.fit, self.estimand, Groups::Fitted)?;
        let every_row = self.new.or(model.kept_rows().and(model.source_table()));
        let every_row = every_row.map(|table| question.complete(table)).transpose()?;
        let own = self.asking(&question, every_row.as_ref());
        let own = Predictor { again: self.new.is_none(), ..own };
        let cases = own.cases()?;
        let mut empty = (0..cases.rows()).filter(|&row| !cases.can_predict(row));
        let empty = empty
            .next()
            .map(|first| Warning::Unpredicted { rows: 1 + empty.count(), first: first + 1 });
        Ok(job(&own, &question)?.warned(question.new_levels(&cases)).warned(empty))
    }

    /// The figures of the first series, and the interval of the second if there is one.
    fn predict_numbers(&self, series: &[Series]) -> Result<Frame> {
        let rows = self.each_block(series.len(), |block, scratch| {
            let (mut values, mut intervals) =
                (block.evaluate(series, scratch), Intervals::new(self.interval));
            let summarise = |row| match block.can_predict(row) {
                true => (
                    intervals.figures(values.get(0, row)),
                    if series.len() > 1 { intervals.of(values.get(1, row)) } else { [0.0; 2] },
                ),
                false => (Figures::MISSING, [f64::NAN; 2]),
            };
            Ok((0..block.len()).map(summarise).collect())
        })?;
        let digits = || Digits::Uncertain(rows.iter().map(|(it, _)| it.precision()).collect());
        let column = |figure: fn(&Figures) -> f64| rows.iter().map(move |row| figure(&row.0));
        let names = self.interval.names();
        let mut frame = Frame::new()
            .numbers("mean", column(|it| it.mean), digits())
            .numbers(&names[0], column(|it| it.lower), digits())
            .numbers(&names[1], column(|it| it.upper), digits());
        for (end, name) in names.iter().enumerate().filter(|_| series.len() > 1) {
            frame =
                frame.numbers(format!("pred_{name}"), rows.iter().map(|row| row.1[end]), digits());
        }
        let frame = frame.numbers("median", column(|it| it.median), digits());
        Ok(frame.warned(noise(rows.iter().map(|row| row.0.is_noisy))))
    }

    /// The mean and interval of each class's probability, or of each element of a parameter.
    fn predict_several(
        &self,
        labels: &[String],
        series: &[Series],
        classes: bool,
    ) -> Result<Frame> {
        let cells = self.each_block(series.len(), |block, scratch| {
            let (mut values, mut intervals) =
                (block.evaluate(series, scratch), Intervals::new(self.interval));
            let summarise = |cell: usize| {
                let (row, place) = (cell / series.len(), cell % series.len());
                if !block.can_predict(row) {
                    return [f64::NAN; 3];
                }
                let centre = mixwell_stats::mean(values.get(place, row));
                let [lower, upper] = intervals.of(values.get(place, row));
                [centre, lower, upper]
            };
            Ok((0..block.len() * series.len()).map(summarise).collect())
        })?;
        let rows = || cells.chunks_exact(series.len());
        let mut frame = Frame::new();
        if classes {
            let best = |row: &[[f64; 3]]| likeliest(&Vec::from_iter(row.iter().map(|it| it[0])));
            frame =
                frame.text("predicted", rows().map(|row| best(row).map_or("", |it| &labels[it])));
        }
        let [lower, upper] = self.interval.names();
        let names = [if classes { "p" } else { "mean" }, &lower, &upper];
        let places = 0..series.len();
        let ends = places.clone().flat_map(|place| [(place, 1), (place, 2)]);
        for (place, figure) in places.map(|place| (place, 0)).chain(ends) {
            let name = format!("{}[{}]", names[figure], labels[place]);
            frame = frame.numbers(name, rows().map(|row| row[place][figure]), Digits::Decimals(3));
        }
        Ok(frame)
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
        let line =
            self.estimand.response.map(|_| self.target()).transpose()?.map(|target| target.line);
        self.by_row(Series::LogLikelihood(line))
    }

    /// The observed value of each row, as [`replicates`](Self::replicates) codes it; NaN if missing.
    pub fn observed(&self) -> Result<Vec<f64>> {
        Ok(self.observations(self.target()?)?.values)
    }

    /// The labels of the response's classes, if it has any.
    pub fn classes(&self) -> Result<Option<Vec<String>>> {
        Ok(self.target()?.classes().map(<[String]>::to_vec))
    }

    /// Every draw of `series`, for each row. Unlike the summaries, this holds rows times draws.
    #[doc(hidden)]
    pub fn by_row(&self, series: Series) -> Result<Vec<Vec<f64>>> {
        let lines = self.model()?.observed().len();
        self.each_block(1, |block, scratch| {
            let mut values = block.evaluate(&[series], scratch);
            let copy = |row| {
                let is_there = match series {
                    Series::LogLikelihood(Some(line)) => block.can_score(line, row),
                    Series::LogLikelihood(None) => {
                        (0..lines).any(|line| block.can_score(line, row))
                    }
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
