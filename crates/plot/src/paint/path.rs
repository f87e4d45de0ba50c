//! Polylines in units of the layout: dashing them and writing them compactly.

use std::fmt::Write;

use crate::panel::Point;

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
    fn dashes_carry_on_across_vertices() {
        let points: Vec<Point> = (0..=19).map(|i| (f64::from(i), 0.0)).collect();
        let ends: Vec<_> =
            dashes(&points, (6.0, 4.0)).iter().map(|d| (d[0].0, d[d.len() - 1].0)).collect();
        assert_eq!(ends, [(0.0, 6.0), (10.0, 16.0)]);
    }
}
