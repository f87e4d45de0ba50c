//! The statistics by which data are compared with simulated data.

use mixwell_run::{Error, Result};
use mixwell_stats::{mean, quantiles, sd};

type Measure = Box<dyn Fn(&mut [f64]) -> f64>;

/// A function of a data set's values.
pub(super) struct Statistic<'a> {
    pub name: &'a str,
    measure: Measure,
}

impl<'a> Statistic<'a> {
    pub fn named(name: &'a str) -> Result<Self> {
        let quantile =
            |share: f64| Box::new(move |values: &mut [f64]| quantiles(values, [share])[0]);
        let percent = name.strip_prefix('q').and_then(|it| it.parse::<f64>().ok());
        let measure: Measure = match (name, percent) {
            ("mean", _) => Box::new(|values| mean(values)),
            ("sd", _) => Box::new(|values| sd(values)),
            ("min", _) => quantile(0.0),
            ("median", _) => quantile(0.5),
            ("max", _) => quantile(1.0),
            ("zeros", _) => {
                Box::new(|values| values.iter().filter(|&&it| it == 0.0).count() as f64)
            }
            ("skewness", _) => Box::new(|values| {
                let centre = mean(values);
                let moment = |power| {
                    mean(&Vec::from_iter(values.iter().map(|it| (it - centre).powi(power))))
                };
                moment(3) / moment(2).powf(1.5)
            }),
            (_, Some(percent @ 0.0..=100.0)) => quantile(percent / 100.0),
            _ => {
                return Err(Error::invalid(format!(
                    "no statistic is called `{name}`; there are mean, sd, min, median, max, skewness, \
                     zeros, and quantiles such as q90"
                )));
            }
        };
        Ok(Self { name, measure })
    }

    pub fn of(&self, values: &[f64]) -> f64 {
        (self.measure)(&mut values.to_vec())
    }
}
