//! Telling the caller how a run is going, and hearing whether to stop.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_millis(50);

/// How far a run has got.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Progress {
    /// Draws kept so far, over all chains. Retuning takes this back to zero.
    pub draws: usize,
    /// Draws wanted, over all chains. It grows if the run extends itself.
    pub total: usize,
    /// Iterations of warm-up made so far, over all chains.
    pub warmup: u64,
    /// Why the run is extending or retuning itself, given once each time that it does.
    pub news: Option<String>,
}

type Callback<'a> = Box<dyn FnMut(&Progress) -> ControlFlow<()> + 'a>;

/// The caller's callback, spared calls that come too often.
#[derive(Default)]
pub(super) struct Watcher<'a> {
    callback: Option<Callback<'a>>,
    last_call: Option<Instant>,
    news: Option<String>,
    /// The iterations of the warm-up that the chains share, which count with their own.
    pub pooled_warmup: u64,
}

impl<'a> Watcher<'a> {
    pub fn new(callback: impl FnMut(&Progress) -> ControlFlow<()> + 'a) -> Self {
        Self { callback: Some(Box::new(callback)), ..Self::default() }
    }

    /// Makes the next report a call, with this news.
    pub fn announce(&mut self, news: Option<String>) {
        (self.news, self.last_call) = (news, None);
    }

    pub fn report(&mut self, progress: impl FnOnce() -> Progress) -> ControlFlow<()> {
        match &mut self.callback {
            Some(callback) if self.last_call.is_none_or(|last| last.elapsed() >= INTERVAL) => {
                self.last_call = Some(Instant::now());
                let own = progress();
                let warmup = own.warmup + self.pooled_warmup;
                callback(&Progress { news: self.news.take(), warmup, ..own })
            }
            _ => ControlFlow::Continue(()),
        }
    }
}
