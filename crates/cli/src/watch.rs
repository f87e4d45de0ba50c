//! The terminal while a run goes on: a progress bar if it takes a while, and Ctrl-C.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mixwell::Progress;

use crate::{signals, terminal};

/// How long a run goes before it gets a bar.
const NOTICEABLE: Duration = Duration::from_millis(400);

pub struct Watch {
    start: Instant,
    /// Draws nothing unless standard error is a terminal.
    bar: Option<ProgressBar>,
}

impl Watch {
    /// From now on, Ctrl-C or a job scheduler's SIGTERM leaves the run a moment to save its draws.
    pub fn new() -> Self {
        signals::allow_time_to_save();
        Self { start: Instant::now(), bar: None }
    }

    /// Shows how far the run has got, and says whether it should go on.
    pub fn update(&mut self, progress: &Progress) -> ControlFlow<()> {
        if let Some(news) = &progress.news {
            self.bar = None;
            terminal::note(news);
        }
        if self.start.elapsed() >= NOTICEABLE {
            let bar = self.bar.get_or_insert_with(|| new_bar(progress));
            if progress.draws == 0 {
                bar.set_message(format!("warming up ({} iterations)", progress.warmup));
                bar.reset_eta();
            } else {
                bar.set_position(progress.draws as u64);
                let left = indicatif::HumanDuration(bar.eta());
                bar.set_message(format!(
                    "{} of {} draws, {left:#} left",
                    progress.draws, progress.total
                ));
            }
        }
        if signals::received().is_some() {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

/// A bar for `total` jobs, which clears itself when dropped.
pub fn counter(total: usize, jobs: &'static str) -> ProgressBar {
    let template = "{bar:30} {pos} of {len} {msg}, {eta} left";
    let style = ProgressStyle::with_template(template).expect("the template is valid");
    let bar = ProgressBar::new(total as u64).with_style(style).with_message(jobs);
    bar.with_finish(ProgressFinish::AndClear)
}

fn new_bar(progress: &Progress) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {wide_msg}").expect("the template is valid");
    let bar = ProgressBar::new(progress.total as u64).with_position(progress.draws as u64);
    bar.reset_eta();
    bar.with_style(style).with_finish(ProgressFinish::AndClear)
}
