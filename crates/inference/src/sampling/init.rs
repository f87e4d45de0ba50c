//! The text of `--init`: `mu = 1, theta[A] = -0.5`.

use mixwell_language::Model;
use mixwell_run::{Error, Options, Result};

/// The plain coordinates that the options give for a start.
pub fn initial_point(model: &Model, options: &Options) -> Result<Vec<Option<f64>>> {
    Ok(model.initial_point(&parse(options.init.as_deref().unwrap_or(""))?)?)
}

/// Each name and its value. Commas and semicolons separate them, but for those inside brackets.
fn parse(text: &str) -> Result<Vec<(String, f64)>> {
    let mut depth = 0_i32;
    let separator = |c: char| {
        depth += i32::from(c == '[') - i32::from(c == ']');
        depth <= 0 && matches!(c, ',' | ';' | '\n')
    };
    let assignment = |item: &str| {
        let (name, value) = item.rsplit_once('=')?;
        let value: f64 = value.trim().parse().ok()?;
        (value.is_finite() && !name.trim().is_empty()).then(|| (name.trim().to_owned(), value))
    };
    let items = text.split(separator).map(str::trim).filter(|item| !item.is_empty());
    items
        .map(|item| {
            assignment(item).ok_or_else(|| {
                Error::invalid(format!(
                    "--init: `{item}` is not a name and a number; write, for example, \
                     --init \"sigma = 1, theta[A] = -0.5\""
                ))
            })
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn commas_inside_brackets_belong_to_the_name() {
        let values = parse("b[V1,x=2] = -1e-3; tau=2,").unwrap();
        assert_eq!(values, [("b[V1,x=2]".into(), -0.001), ("tau".into(), 2.0)]);
    }

    #[test]
    fn anything_else_is_named() {
        for text in ["0", "mu = x", "mu = inf", "= 1"] {
            assert!(parse(text).unwrap_err().to_string().contains(&format!("`{text}`")));
        }
    }
}
