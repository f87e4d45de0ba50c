//! What is computed from a run and its model: predictions, scores, evidence and calibration.

pub mod calibrate;
pub mod evidence;
pub mod prediction;
