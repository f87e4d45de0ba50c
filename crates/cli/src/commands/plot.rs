//! `mixwell plot KIND RUN... [VARIABLE...]`

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser};
use mixwell::plot::{self, DrawRange, Figure, Kind, Request, Terminal};
use mixwell::{Error, Output, Result};

use crate::{Exit, terminal};

const DISTRIBUTION: &str = "distribution";

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mixwell plot trace schools.run mu tau
  mixwell plot density normal.run laplace.run \"b[Petal*]\" --out priors.svg
  mixwell plot effect sleep.run Days --out days.png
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
    /// Write an .svg or .png file [default: draw in the terminal]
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
    /// What to predict, if the model observes several things
    #[arg(long, value_name = "NAME")]
    response: Option<String>,
    /// Predict at most N rows of the data, evenly spaced
    #[arg(long, value_name = "N")]
    rows: Option<usize>,
    /// A name for the legend, once for each run or distribution
    #[arg(long = "label", value_name = "NAME")]
    labels: Vec<String>,
    /// The picture's title
    #[arg(long)]
    title: Option<String>,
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

/// Whether an argument is meant as a run, and not as a variable.
fn is_run(subject: &OsString) -> bool {
    let path = Path::new(subject);
    path.is_file() || path.extension().is_some_and(|extension| extension == "run")
}

/// The files' names without `.run`, and without their folders if that leaves them distinct.
fn names(paths: &[&Path]) -> Vec<String> {
    let name = |path: &Path| path.display().to_string().trim_end_matches(".run").to_owned();
    let short: Vec<String> =
        paths.iter().map(|path| name(path.file_name().map_or(path, Path::new))).collect();
    let repeats = (1..short.len()).any(|index| short[..index].contains(&short[index]));
    if repeats { paths.iter().map(|path| name(path)).collect() } else { short }
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let (first, rest) = self.subjects.split_at(usize::from(self.kind != DISTRIBUTION));
        let (runs, words): (Vec<_>, Vec<_>) =
            rest.iter().partition(|subject| !first.is_empty() && is_run(subject));
        let paths: Vec<&Path> = first.iter().chain(runs).map(Path::new).collect();
        let words: Vec<String> = words.iter().map(|word| word.to_string_lossy().into()).collect();
        let output =
            self.out.as_ref().map(|path| Output::new(path, self.force, &paths)).transpose()?;
        let mut figure =
            if paths.is_empty() { self.distributions(&words)? } else { self.runs(&paths, words)? };
        if let Some(title) = &self.title {
            figure = figure.with_title(title);
        }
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

    fn request(&self, variables: Vec<String>) -> Request {
        Request {
            variables: [variables, self.variables.clone()].concat(),
            draws: self.draws.unwrap_or_default(),
            thin: self.thin,
            chains: self.chains.clone(),
            lags: self.lags,
            prior: !self.no_prior,
            contrasts: self.contrasts,
            most: self.most,
            response: self.response.clone(),
            rows: self.rows,
            ..Request::default()
        }
    }

    fn labelled(&self, names: Vec<String>) -> Result<Vec<String>> {
        match (self.labels.len(), names.len()) {
            (0, _) => Ok(names),
            (given, wanted) if given == wanted => Ok(self.labels.clone()),
            (given, wanted) => Err(Error::invalid(format!(
                "give --label once for each of the {wanted} to be drawn, not {given} times"
            ))),
        }
    }

    fn runs(&self, paths: &[&Path], variables: Vec<String>) -> Result<Figure> {
        if self.range.is_some() {
            return Err(Error::invalid(
                "--range is for `distribution`; to choose draws, use --draws",
            ));
        }
        let names = self.labelled(names(paths))?;
        let fits = paths.iter().map(|path| terminal::open(path)).collect::<Result<Vec<_>>>()?;
        let runs: Vec<_> = names.iter().map(String::as_str).zip(&fits).collect();
        plot::draw(self.kind.parse()?, &runs, &self.request(variables))
    }

    fn distributions(&self, texts: &[String]) -> Result<Figure> {
        if self.request(Vec::new()) != Request::default() {
            return Err(Error::invalid("a distribution has no draws or variables to choose among"));
        }
        let names = self.labelled(texts.to_vec())?;
        let named: Vec<_> =
            names.iter().zip(texts).map(|(name, text)| (&**name, &**text)).collect();
        plot::distributions(&named, self.range)
    }
}
