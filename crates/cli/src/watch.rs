//! The terminal while a run goes on: a progress bar if it takes a while, and Ctrl-C.

use std::io::{self, IsTerminal};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use mixwell::Progress;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

use crate::{Exit, terminal};

/// How long a run goes before it gets a bar.
const NOTICEABLE: Duration = Duration::from_millis(400);

pub struct Watch {
    start: Instant,
    interrupted: Arc<AtomicBool>,
    /// Draws nothing unless standard error is a terminal.
    bar: Option<ProgressBar>,
}

impl Watch {
    /// From now on, Ctrl-C or a job scheduler's SIGTERM asks for a stop. A second Ctrl-C forces it.
    pub fn new() -> Self {
        let interrupted = Arc::new(AtomicBool::new(false));
        // If a handler cannot be set, the signal ends the process, which a run's file survives.
        for signal in [SIGINT, SIGTERM] {
            // Programs such as `timeout` send a signal twice without meaning to insist.
            if signal == SIGINT && io::stderr().is_terminal() {
                let status = Exit::Interrupted as i32;
                let _ = flag::register_conditional_shutdown(signal, status, interrupted.clone());
            }
            let _ = flag::register(signal, interrupted.clone());
        }
        // Passing the limit on a file's size is then an error that can be explained.
        #[cfg(unix)]
        let _ = flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
        Self { start: Instant::now(), interrupted, bar: None }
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
        if self.interrupted.load(Ordering::Relaxed) {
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
