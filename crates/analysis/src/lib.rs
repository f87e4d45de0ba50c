//! What is computed from a run and its model: predictions, effects, scores, evidence and calibration.

pub mod calibrate;
pub mod effects;
pub mod evidence;
pub mod prediction;
pub mod sensitivity;
