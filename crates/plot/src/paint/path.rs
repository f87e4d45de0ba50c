//! Polylines in units of the layout: thinning them, dashing them and writing them compactly.

use std::fmt::Write;

use crate::panel::Point;

/// Keeps the lowest and highest of each run of points within one unit of `x`, in their order.
///
/// A trace of any length then costs two points a pixel, and loses no excursion.
pub(super) fn thin(points: &[Point]) -> Vec<Point> {
    let mut kept = Vec::new();
    for run in points.chunk_by(|a, b| a.0.floor() == b.0.floor()) {
        let by_height = |&a: &usize, &b: &usize| run[a].1.total_cmp(&run[b].1);
        let low = (0..run.len()).min_by(by_height).unwrap_or(0);
        let high = (0..run.len()).max_by(by_height).unwrap_or(0);
        kept.push(run[low.min(high)]);
        if low != high {
            kept.push(run[low.max(high)]);
        }
    }
    kept
}

/// Cuts a line into dashes. `kuva`'s own restart at each vertex of a PNG, so curves look solid.
pub(super) fn dashes(points: &[Point], (dash, gap): (f64, f64)) -> Vec<Vec<Point>> {
    let mut dashes: Vec<Vec<Point>> =
        points.first().map(|&start| vec![start]).into_iter().collect();
    let (mut inked, mut left) = (true, dash);
    for pair in points.windows(2) {
        let (mut from, to) = (pair[0], pair[1]);
        loop {
            let length = (to.0 - from.0).hypot(to.1 - from.1);
            let share = if length > left { left / length } else { 1.0 };
            from = (from.0 + share * (to.0 - from.0), from.1 + share * (to.1 - from.1));
            if let Some(current) = dashes.last_mut().filter(|_| inked) {
                current.push(from);
            }
            if length <= left {
                left -= length;
                break;
            }
            inked = !inked;
            left = if inked { dash } else { gap };
            if inked {
                dashes.push(vec![from]);
            }
        }
    }
    dashes
}

/// Appends a polyline to SVG path data, to a tenth of a unit.
pub(super) fn write(data: &mut String, points: &[Point]) {
    for (index, &(x, y)) in points.iter().enumerate() {
        data.push(if index == 0 { 'M' } else { 'L' });
        write_tenths(data, x);
        data.push(' ');
        write_tenths(data, y);
    }
}

fn write_tenths(data: &mut String, value: f64) {
    let tenths = (value * 10.0).round() as u64;
    let _ = match tenths % 10 {
        0 => write!(data, "{}", tenths / 10),
        digit => write!(data, "{}.{digit}", tenths / 10),
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_every_excursion() {
        let mut points: Vec<Point> = (0..100_000).map(|i| (f64::from(i) / 1e3, 0.0)).collect();
        points[12_345].1 = 9.0;
        points[12_346].1 = -9.0;
        let kept = thin(&points);
        assert!(kept.len() <= 200);
        assert!(kept.windows(2).any(|pair| pair == &points[12_345..12_347]));
    }

    #[test]
    fn dashes_carry_on_across_vertices() {
        let points: Vec<Point> = (0..=19).map(|i| (f64::from(i), 0.0)).collect();
        let ends: Vec<_> =
            dashes(&points, (6.0, 4.0)).iter().map(|d| (d[0].0, d[d.len() - 1].0)).collect();
        assert_eq!(ends, [(0.0, 6.0), (10.0, 16.0)]);
    }
}
