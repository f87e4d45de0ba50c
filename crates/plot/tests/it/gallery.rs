//! One figure of each kind, from generated numbers.

use mixwell_plot::kinds::{self, *};
use mixwell_plot::{Figure, Kde, Spread};
use rand::SeedableRng;
use rand_distr::{Distribution, StandardNormal};
use rand_xoshiro::Xoshiro256PlusPlus;

/// A stationary Gaussian AR(1) series of variance 1.
pub fn chain(seed: usize, length: usize, correlation: f64) -> Vec<f64> {
    let rng = Xoshiro256PlusPlus::seed_from_u64(seed as u64);
    let step = |value: &mut f64, noise: f64| {
        *value = correlation * *value + (1.0 - correlation * correlation).sqrt() * noise;
        Some(*value)
    };
    StandardNormal.sample_iter(rng).take(length).scan(0.0, step).collect()
}

/// What a gallery is made from. Every name is `label` and a number.
pub struct Inputs {
    pub label: &'static str,
    pub variables: usize,
    pub series: usize,
    pub draws: usize,
    /// Applied to every value that has units.
    pub units: fn(f64) -> f64,
}

pub const PLAIN: Inputs = Inputs { label: "b", variables: 4, series: 3, draws: 500, units: |x| x };

impl Inputs {
    fn names(&self, count: usize) -> Vec<String> {
        (1..=count).map(|number| format!("{}{number}", self.label)).collect()
    }

    fn draws(&self, variable: usize, series: usize) -> Vec<f64> {
        chain(100 * variable + series, self.draws, 0.8).into_iter().map(self.units).collect()
    }

    fn each<T>(&self, make: impl Fn(usize) -> T) -> Vec<T> {
        (0..self.series).map(make).collect()
    }

    fn facets<T>(&self, count: usize, make: impl Fn(usize) -> T) -> Vec<Facet<T>> {
        let titles = self.names(count).into_iter().enumerate();
        titles.map(|(index, title)| Facet { title, data: make(index) }).collect()
    }

    fn spread(&self, centre: f64) -> Spread {
        let at = |offset: f64| (self.units)(centre + offset);
        Spread { centre: at(0.0), inner: (at(-0.2), at(0.2)), outer: (at(-0.6), at(0.6)) }
    }

    pub fn gallery(&self) -> Vec<(&'static str, Figure)> {
        let (names, variables, units) = (self.names(self.series), self.variables, self.units);
        let labels = (&*format!("{}x", self.label), &*format!("{}y", self.label));
        let traces = self.facets(variables, |v| {
            self.each(|series| Trace { series, first: 1, step: 1, values: self.draws(v, series) })
        });
        let lags = self.facets(variables, |_| {
            let values =
                |series| (0..40).map(|lag| (0.9 - 0.2 * series as f64).powi(lag)).collect();
            self.each(|series| Trace { series, first: 0, step: 1, values: values(series) })
        });
        let ranks = self.facets(variables, |v| {
            let share = |z: f64| 1.0 / (1.0 + (-1.7 * z).exp());
            let ranks =
                |series| chain(v + series, self.draws, 0.8).into_iter().map(share).collect();
            Ranks { label: "chain", rows: self.each(|series| (series + 1, ranks(series))) }
        });
        let marginals = self.facets(variables, |v| {
            let prior = Kde::new(chain(v, 4000, 0.0).into_iter().map(|z| units(3.0 * z)));
            let posterior = Kde::new(self.draws(v, 0));
            vec![Marginal { series: 0, posterior, prior: Some(prior) }]
        });
        let paired = variables.min(4);
        let cloud = Cloud {
            columns: (0..paired).map(|v| self.draws(v, 0)).collect(),
            divergent: (0..self.draws).step_by(50).collect(),
        };
        let table: Table = (self.names(4 * variables).into_iter().enumerate())
            .map(|(row, name)| {
                (name, self.each(|s| Some(self.spread(((row * 3 + s) as f64).sin()))))
            })
            .collect();
        let score = |(place, name): (usize, &String)| Score {
            name: name.clone(),
            elpd: -80.0 + 17.0 * place as f64,
            se: 6.0,
            difference_se: 2.0,
        };
        let replicates = self.facets(1, |_| Replicates {
            response: labels.1.into(),
            observed: Kde::new(self.draws(0, 0)),
            simulated: (1..30).map(|seed| Kde::new(self.draws(0, seed))).collect(),
        });
        let frequencies = self.facets(1, |_| Frequencies {
            response: labels.1.into(),
            outcomes: names.iter().map(|name| (name.clone(), 2.0, self.spread(2.1))).collect(),
        });
        let band = |series: usize, units: fn(f64) -> f64| -> Band {
            let point =
                |x: f64, y: f64| (units(x), units(y), (units(y * 0.8), units(y * 0.8 + 0.2)));
            (0..=8)
                .map(|i| f64::from(i) / 8.0)
                .map(|x| point(x, x.powi(series as i32 + 1)))
                .collect()
        };
        let points =
            |series| self.draws(0, series).into_iter().zip(self.draws(1, series)).collect();
        let effects = self.facets(1, |_| Effect {
            predictor: labels.0.into(),
            response: labels.1.into(),
            names: names.clone(),
            ticks: Vec::new(),
            course: Course::Curves {
                bands: self.each(|series| band(series, units)),
                observed: vec![points(0)],
            },
        });
        let matrices = self.facets(2, |_| Confusion {
            classes: self.names(variables),
            counts: (0..variables)
                .map(|a| {
                    (0..variables).map(|b| (48 >> (3 * a.abs_diff(b)).min(9)) as f64).collect()
                })
                .collect(),
        });
        let curves = self.each(|series| {
            let scale = f64::from(1 << series);
            let point = |x: f64| (units(x), (-x.abs() / scale).exp() / (2.0 * scale));
            Curve {
                points: (-200..=200).map(|i| point(f64::from(i) / 20.0)).collect(),
                discrete: false,
            }
        });
        let shares = self.facets(1, |_| self.each(|series| band(series, |x| x)));
        let observed: Vec<_> = self.draws(0, 0).into_iter().zip((0..table.len()).cycle()).collect();
        let levels = self.facets(1, |_| Effect {
            course: Course::Levels { table: table.clone(), observed: vec![observed.clone()] },
            ..effects[0].data.clone()
        });
        vec![
            ("trace", trace(&names, &traces, &[1.0, 40.0])),
            ("autocorrelation", autocorrelation(&names, &lags)),
            ("rank", rank(&ranks)),
            ("density", density(&self.names(1), &marginals)),
            ("pairs", pairs(&self.names(1), &self.names(paired), &[cloud], true)),
            ("forest", forest(&names, &[(table.clone(), false)])),
            ("boxes", boxes(&names, labels, &self.facets(1, |_| table.clone()))),
            ("levels", effect(&levels)),
            ("comparison", comparison(&names.iter().enumerate().map(score).collect::<Vec<_>>())),
            ("predictive-density", predictive_density(&replicates)),
            ("predictive-frequencies", predictive_frequencies(&frequencies)),
            ("effect", effect(&effects)),
            ("log-axes", effect(&effects).with_log_axes([true; 2]).with_size(900.0, 700.0)),
            ("calibration", calibration(&names, labels, &shares)),
            ("confusion", confusion(&matrices)),
            ("distributions", distributions(&names, &curves)),
            ("xy", kinds::xy(&names, labels, self.each(points), Join::Points)),
        ]
    }
}
