//! Model text, from parsing to a gradient.

#![no_main]

use mixwell::{Model, ModelOptions};
use mixwell_fuzz::{TABLE, exercise};

libfuzzer_sys::fuzz_target!(|text: &str| {
    match Model::new(text, Some(&TABLE), &ModelOptions::default()) {
        Ok(model) => exercise(&model),
        Err(error) => drop(error.to_string()),
    }
});
