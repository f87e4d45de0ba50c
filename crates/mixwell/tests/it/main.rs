//! The library, through its front door.

mod awkward;
mod bounds;
mod calibration;
mod centring;
mod classic;
mod evidence;
mod export;
mod ill_posed;
mod mixed;
mod modes;
mod regression;
mod release_0_3;
mod run_file;
mod runs;
mod sensitivity;
mod shortcuts;
mod states;
mod verdict;
