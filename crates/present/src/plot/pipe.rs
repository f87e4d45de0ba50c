//! Pictures of the pairs of numbers that `dist-plt` writes.

use mixwell_plot::kinds::{self, Join};
use mixwell_plot::{Figure, Point};
use mixwell_run::{Error, Result};

/// Draws lines of `x y`, in which an empty line starts a new series.
///
/// Series past the last of `names` are numbered, and `labels` name the axes.
pub fn pipe(input: &str, join: Join, names: &[String], labels: (&str, &str)) -> Result<Figure> {
    let mut series: Vec<Vec<Point>> = vec![Vec::new()];
    for (line, number) in input.lines().zip(1..) {
        let mut words = line.split_whitespace().map(str::parse::<f64>);
        let current = series.len() - 1;
        match (words.next(), words.next(), words.next()) {
            (None, ..) => series.push(Vec::new()),
            (Some(Ok(x)), Some(Ok(y)), None) => series[current].push((x, y)),
            _ => {
                let start: String = line.trim().chars().take(60).collect();
                return Err(Error::invalid(format!(
                    "line {number} should be two numbers, as dist-plt writes them, but is {start:?}"
                )));
            }
        }
    }
    series.retain(|points| !points.is_empty());
    if series.is_empty() {
        return Err(Error::invalid("there are no points to plot"));
    }
    let name = |index: usize| names.get(index).cloned().unwrap_or(format!("series {}", index + 1));
    let names: Vec<String> = (0..series.len()).map(name).collect();
    Ok(kinds::xy(&names, labels, series, join))
}
