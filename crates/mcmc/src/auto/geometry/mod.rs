//! The coordinates in which a chain moves, and the dynamics there.

mod integrator;
mod metric;
mod warp;
mod whitened;

use serde::{Deserialize, Serialize};

pub use self::integrator::{Integrator, Outcome, has_turned};
pub use self::metric::Metric;
pub use self::warp::{Misfit, Warp};
pub use self::whitened::{Phase, Whitened, Workspace, fill_normal};
use crate::LogDensity;

/// A centring of the target and a metric on that, which together make one mode look like a
/// standard normal.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Coordinates {
    pub knobs: Vec<f64>,
    pub metric: Metric,
}

impl Coordinates {
    /// The target in these coordinates. It keeps their centring afterwards.
    pub fn view<'a>(
        &'a self,
        target: &'a mut dyn LogDensity,
        work: &'a mut Workspace,
    ) -> Whitened<'a> {
        target.set_knobs(&self.knobs);
        Whitened::new(target, &self.metric, work)
    }
}
