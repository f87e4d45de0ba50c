//! A regression formula, then a family and priors, separated by `@`.

#![no_main]

use mixwell::regression::{Choices, Regression};
use mixwell_fuzz::{TABLE, exercise};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut parts = text.split('@').map(String::from);
    let (formula, family) = (parts.next().unwrap_or_default(), parts.next());
    let choices =
        Choices { family, priors: parts.collect(), drop_missing: true, ..Choices::default() };
    match Regression::new(&formula, &TABLE, &choices).and_then(|regression| regression.model()) {
        Ok(model) => exercise(&model),
        Err(error) => drop(error.to_string()),
    }
});
