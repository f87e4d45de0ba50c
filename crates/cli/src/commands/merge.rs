//! `mixwell merge RUN... --out RUN`

use std::path::{Path, PathBuf};

use mixwell::{Output, Result};

use crate::{Exit, terminal};

#[derive(clap::Args)]
#[command(after_help = "\
Example, for job K of four:
  mixwell sample m.mw d.csv --seed 1 --draws 1000 --chains 1 --first-chain K -o K.run
  mixwell merge 1.run 2.run 3.run 4.run --out all.run")]
pub struct Args {
    /// Runs of one model, data and sampler
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    /// Where to save the joined run
    #[arg(short, long, value_name = "RUN")]
    out: PathBuf,
    /// Replace the file named by --out if it exists
    #[arg(long)]
    force: bool,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let inputs: Vec<&Path> = self.runs.iter().map(PathBuf::as_path).collect();
        let output = Output::new(&self.out, self.force, &inputs)?;
        let mut merged = mixwell::merge(inputs.iter().map(mixwell::open).collect::<Result<_>>()?)?;
        merged.save(output)?;
        let (chains, draws) = (merged.options().chains, merged.total_draws());
        terminal::note(format_args!(
            "saved: {} ({chains} chains, {draws} draws)",
            self.out.display()
        ));
        terminal::say(merged.verdict())?;
        Ok(Exit::Success)
    }
}
