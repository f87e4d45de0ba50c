//! The library as R sees it. The package in `r/` is its only caller.
//!
//! A request and its reply cross as bytes, in the format of R's `serialize`. So this crate needs no R
//! to be built, and none of R's errors, which are long jumps, can pass through it.

mod boundary;
mod questions;
mod rows;
mod runs;
mod sampling;
mod serial;
mod table;
mod value;

use mixwell::{Error, Progress, Result, Warning};

use value::Value;

/// Hears how a run is going, and says whether to stop it.
type Watch<'a> = &'a dyn Fn(&Progress) -> bool;

/// An answer, and the reasons to doubt it.
type Reply = Result<(Value, Vec<Warning>)>;

fn dispatch(request: &Value, watch: Watch) -> Reply {
    let plain = |value: Result<Value>| Ok((value?, Vec::new()));
    match request.get("verb").text()? {
        "compare" => questions::compare(request),
        "describe" => plain(runs::describe(&*runs::held(request.get("run"))?)),
        "draws" => plain(runs::draws(request)),
        "effects" => questions::effects(request),
        "estimate" => questions::estimate(request),
        "evaluate" => questions::evaluate(request),
        "expand" => sampling::expand(request),
        "open" => plain(runs::open(request)),
        "release" => plain(runs::release(request)),
        "resume" => sampling::resume(request, watch),
        "rows" => rows::draws(request),
        "sample" => sampling::sample(request, watch),
        "summary" => plain(questions::summary(request)),
        "write" => plain(runs::write(request)),
        verb => Err(Error::invalid(format!("there is no request called `{verb}`"))),
    }
}

/// A list of the `value` and its `warnings`, or of an `error`.
fn answer(request: &[u8], watch: Watch) -> Value {
    let words = |text: String| Value::from(mixwell::text::printable_lines(&text));
    match mixwell::within_memory(|| dispatch(&serial::read(request)?, watch)) {
        Ok((value, warnings)) => {
            let kind = |it: &Warning| if it.is_about_data() { "data" } else { "sampling" };
            let worded = warnings.iter().map(|it| (kind(it), words(it.to_string())));
            Value::named([("value", value), ("warnings", Value::named(worded))])
        }
        Err(error) => Value::named([("error", words(error.to_string()))]),
    }
}
