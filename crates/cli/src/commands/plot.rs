//! `mixwell plot KIND RUN... [VARIABLE...]`

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser};
use mixwell::plot::{self, DrawRange, Figure, Kind, Look, Request, Size, Terminal};
use mixwell::{Error, Output, Result};

use crate::estimand::{EstimandArgs, SettingArgs};
use crate::terminal::IntervalArg;
use crate::{Exit, runs, terminal};

const DISTRIBUTION: &str = "distribution";

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mixwell plot trace schools.run mu tau
  mixwell plot density normal.run laplace.run \"b[Petal*]\" --out priors.svg
  mixwell plot effect sleep.run Days --out days.png
  mixwell plot effect trial.run dose:arm --interval 0.95 --no-caption --size 6x4in --out dose.pdf
  mixwell plot ppc counts.run --stat zeros,max --by site
  mixwell plot distribution \"laplace(0, 1)\" \"laplace(0, 2)\" --range=-10:10")]
pub struct Args {
    /// What to draw
    #[arg(value_parser = kinds())]
    kind: String,
    /// Runs to overlay, then variables such as sigma or "b[*,virginica]"; or else distributions
    #[arg(value_name = "RUN", required = true)]
    subjects: Vec<OsString>,
    /// A variable to show, even if a file has its name
    #[arg(short, long = "variable", value_name = "PATTERN", aliases = ["var", "variables"])]
    variables: Vec<String>,
    /// Write an .svg, .png or .pdf file, or the numbers as .csv [default: draw in the terminal]
    #[arg(short, long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace the file named by --out if it exists
    #[arg(long)]
    force: bool,
    /// Use only these draws of each chain, such as 101:500 or 101:
    #[arg(long, value_name = "FIRST:LAST")]
    draws: Option<DrawRange>,
    /// Use one draw in N
    #[arg(long, value_name = "N", default_value = "1")]
    thin: usize,
    /// Use only these chains, such as 1,3
    #[arg(long, value_name = "NUMBERS", value_delimiter = ',')]
    chains: Vec<usize>,
    /// Show at most N variables, even of those named [default: as many as can be read]
    #[arg(long, value_name = "N")]
    most: Option<usize>,
    #[command(flatten)]
    estimand: EstimandArgs,
    #[command(flatten)]
    at: SettingArgs,
    #[command(flatten)]
    interval: IntervalArg,
    /// Predict at most N rows of the data, evenly spaced
    #[arg(long, value_name = "N")]
    rows: Option<usize>,
    /// A name for the legend, once for each run or distribution
    #[arg(long = "label", value_name = "NAME")]
    labels: Vec<String>,
    /// The picture's title
    #[arg(long)]
    title: Option<String>,
    /// Leave out the caption, and the title unless one is given
    #[arg(long)]
    no_caption: bool,
    /// The name of the horizontal axis
    #[arg(long, value_name = "TEXT", alias = "xlabel")]
    x_label: Option<String>,
    /// The name of the vertical axis
    #[arg(long, value_name = "TEXT", alias = "ylabel")]
    y_label: Option<String>,
    /// The axes to make logarithmic
    #[arg(long, value_name = "AXES", value_parser = ["x", "y", "xy"])]
    log: Option<String>,
    /// The size of the file, such as 6x4in, 17x9cm, 85x60mm or 800x500px
    #[arg(long, requires = "out")]
    size: Option<Size>,
    /// Characters across [default: the terminal's width]
    #[arg(long, value_name = "N", conflicts_with = "out")]
    width: Option<usize>,
    /// For autocorrelation: the longest lag [default: until it has died away]
    #[arg(long, value_name = "N")]
    lags: Option<usize>,
    /// For density: leave out the prior
    #[arg(long)]
    no_prior: bool,
    /// For box: contrasts with the baseline class, not coefficients centred to sum to zero
    #[arg(long)]
    contrasts: bool,
    /// For forest: exp of the coefficients, such as odds ratios
    #[arg(long, visible_alias = "exp")]
    exponentiate: bool,
    /// For effect: leave out the observations
    #[arg(long)]
    no_data: bool,
    /// For ppc: compare by mean, sd, min, median, max, skewness, zeros, or a quantile such as q90
    #[arg(long = "stat", value_name = "NAMES", value_delimiter = ',')]
    statistics: Vec<String>,
    /// For ppc and rootogram: check each level of this column apart
    #[arg(long, value_name = "COLUMN")]
    by: Option<String>,
    /// For distribution: the values to cover [default: nearly all of each]
    #[arg(long, value_name = "LOW:HIGH", value_parser = range, allow_hyphen_values = true)]
    range: Option<(f64, f64)>,
}

fn kinds() -> PossibleValuesParser {
    let of_runs = Kind::ALL.into_iter().map(|(_, name, shows)| (name, shows));
    let all = of_runs.chain([(DISTRIBUTION, "Densities of distributions that are given as text")]);
    PossibleValuesParser::new(all.map(|(name, shows)| PossibleValue::new(name).help(shows)))
}

fn range(text: &str) -> std::result::Result<(f64, f64), &'static str> {
    let ends = text.split_once(':').map(|(low, high)| (low.trim().parse(), high.trim().parse()));
    match ends {
        Some((Ok(low), Ok(high))) => Ok((low, high)),
        _ => Err("write two numbers with a colon between them, such as -10:10"),
    }
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let (first, rest) = self.subjects.split_at(usize::from(self.kind != DISTRIBUTION));
        let (others, words) = match first {
            [] => (Vec::new(), rest.iter().map(|word| word.to_string_lossy().into()).collect()),
            _ => runs::split(rest),
        };
        let paths: Vec<&Path> = first.iter().map(Path::new).chain(others).collect();
        let output =
            self.out.as_ref().map(|path| Output::new(path, self.force, &paths)).transpose()?;
        let figure =
            if paths.is_empty() { self.distributions(&words)? } else { self.runs(&paths, words)? };
        match output {
            Some(output) => plot::save(&figure, output).map(drop)?,
            None => {
                let detected = Terminal::of_standard_output();
                let terminal =
                    Terminal { columns: self.width.unwrap_or(detected.columns), ..detected };
                terminal::print_raw(|out| out.write_all(figure.text(terminal).as_bytes()))?;
            }
        }
        Ok(Exit::Success)
    }

    fn request(&self, variables: Vec<String>) -> Result<Request> {
        let estimand = self.estimand.get();
        Ok(Request {
            variables: [variables, self.variables.clone()].concat(),
            draws: self.draws.unwrap_or_default(),
            thin: self.thin,
            chains: self.chains.clone(),
            lags: self.lags,
            prior: !self.no_prior,
            contrasts: self.contrasts,
            most: self.most,
            response: estimand.response.map(String::from),
            parameter: estimand.parameter.map(String::from),
            link: estimand.link,
            groups: estimand.groups,
            at: self.at.get()?,
            interval: self.interval.get(),
            exponentiate: self.exponentiate,
            data: !self.no_data,
            statistics: self.statistics.clone(),
            by: self.by.clone(),
            look: self.look(),
            rows: self.rows,
            ..Request::default()
        })
    }

    fn look(&self) -> Look {
        Look {
            title: self.title.clone(),
            bare: self.no_caption,
            labels: [self.x_label.clone(), self.y_label.clone()],
            log: ['x', 'y'].map(|axis| self.log.as_ref().is_some_and(|axes| axes.contains(axis))),
            size: self.size,
        }
    }

    fn runs(&self, paths: &[&Path], variables: Vec<String>) -> Result<Figure> {
        if self.range.is_some() {
            return Err(Error::invalid(
                "--range is for `distribution`; to choose draws, use --draws",
            ));
        }
        let names = runs::labelled(&self.labels, runs::names(paths))?;
        let fits = paths.iter().map(|path| terminal::open(path)).collect::<Result<Vec<_>>>()?;
        let runs: Vec<_> = names.iter().map(String::as_str).zip(&fits).collect();
        plot::draw(self.kind.parse()?, &runs, &self.request(variables)?)
    }

    fn distributions(&self, texts: &[String]) -> Result<Figure> {
        if self.request(Vec::new())? != (Request { look: self.look(), ..Request::default() }) {
            return Err(Error::invalid("a distribution has no draws or variables to choose among"));
        }
        let names = runs::labelled(&self.labels, texts.to_vec())?;
        let named: Vec<_> =
            names.iter().zip(texts).map(|(name, text)| (&**name, &**text)).collect();
        self.look().apply(plot::distributions(&named, self.range)?)
    }
}
