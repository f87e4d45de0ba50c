//! Numbers as C's `printf` writes them. Width, precision and `+` come from the format string.

use std::fmt::{self, Display, Formatter};

/// `%e`.
pub struct E(pub f64);
/// `%f`.
pub struct F(pub f64);
/// `%g`.
pub struct G(pub f64);

impl Display for E {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (size, precision) = (self.0.abs(), f.precision().unwrap_or(6));
        match quick_scientific(size, precision).as_ref().map(|text| str::from_utf8(text)) {
            Some(Ok(text)) => pad(f, self.0, text),
            _ => pad(f, self.0, &scientific(size, precision)),
        }
    }
}

impl Display for F {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        pad(f, self.0, &format!("{:.*}", f.precision().unwrap_or(6), self.0.abs()))
    }
}

impl Display for G {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (size, digits) = (self.0.abs(), f.precision().unwrap_or(6).max(1));
        let text = scientific(size, digits - 1);
        let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        let trim = |text: &str| match text.contains('.') {
            true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
            false => text.to_owned(),
        };
        let text = match exponent.parse::<isize>() {
            Ok(power) if (-4..digits as isize).contains(&power) => {
                trim(&format!("{size:.*}", (digits - 1).saturating_add_signed(-power)))
            }
            _ => format!("{}e{exponent}", trim(mantissa)),
        };
        pad(f, self.0, &text)
    }
}

/// Writes `magnitude`, which stands for the absolute value of `x`.
fn pad(f: &mut Formatter, x: f64, magnitude: &str) -> fmt::Result {
    let text = if x.is_nan() {
        "nan"
    } else if x.is_infinite() {
        "inf"
    } else {
        magnitude
    };
    f.pad_integral(x.is_sign_positive() || x.is_nan(), "", text)
}

/// The standard library rounds correctly, which `fish-printf` 0.2 does not.
fn scientific(size: f64, precision: usize) -> String {
    let text = format!("{size:.precision$e}");
    match text
        .split_once('e')
        .and_then(|(mantissa, power)| Some((mantissa, power.parse::<i32>().ok()?)))
    {
        Some((mantissa, power)) => format!("{mantissa}e{power:+03}"),
        None => text,
    }
}

/// Tables are nearly all `%.8e`. One exact power of ten scales most numbers to nine digits with a
/// single rounding, which settles the last digit unless it is all but a tie.
fn quick_scientific(size: f64, precision: usize) -> Option<[u8; 14]> {
    const POWERS: [f64; 23] = [
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
        1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
    ];
    let mut text = *b"0.00000000e+00";
    if precision != 8 || size == 0.0 {
        return (precision == 8).then_some(text);
    }
    // 1233 / 4096 is log10(2), so this is the decimal exponent or one less.
    let mut power = (((size.to_bits() >> 52) as i32 - 1023) * 1233) >> 12;
    let scale = |power: i32| Some(size * POWERS.get(usize::try_from(8 - power).ok()?)?);
    let mut scaled = scale(power)?;
    if scaled >= 1e9 {
        power += 1;
        scaled = scale(power)?;
    }
    let mut digits = (scaled + 0.5) as u32;
    if !(1e8..999_999_999.0).contains(&scaled) || (scaled - f64::from(digits)).abs() > 0.499_99 {
        return None;
    }
    for place in [9, 8, 7, 6, 5, 4, 3, 2, 0] {
        text[place] += (digits % 10) as u8;
        digits /= 10;
    }
    text[11] = if power < 0 { b'-' } else { b'+' };
    text[12] += power.unsigned_abs() as u8 / 10;
    text[13] += power.unsigned_abs() as u8 % 10;
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_they_do_in_c() {
        assert_eq!(
            format!("{:15.8}|{:+.2}|{:.1}", E(-0.015625), E(1e300), E(0.0)),
            "-1.56250000e-02|+1.00e+300|0.0e+00"
        );
        assert_eq!(
            format!("{:+7.2}|{:5.1}|{}", F(0.125), F(f64::INFINITY), F(f64::NAN)),
            "  +0.12|  inf|nan"
        );
        let general =
            [100.0, 0.0001, 0.00001234, 999_999.5, 123_456.0, 0.0, -2.5, f64::NEG_INFINITY];
        let expected = ["100", "0.0001", "1.234e-05", "1e+06", "123456", "0", "-2.5", "-inf"];
        assert_eq!(general.map(|x| G(x).to_string()), expected);
        assert_eq!(format!("{:<6}|{:6.2}", G(1.5), G(1234.0)), "1.5   |1.2e+03");
    }

    #[test]
    fn the_quick_path_gives_the_correctly_rounded_digits() {
        let spread = (0..200_000).map(|i| 1.000_35_f64.powi(i - 130_000));
        let ties = (0..10_000).map(|i| 100_000_000.5 + f64::from(i));
        let edges = (-20..20)
            .flat_map(|p| [1.0, 9.999_999_995, 9.999_999_994_9].map(|x| x * 10f64.powi(p)));
        for x in spread.chain(ties).chain(edges) {
            assert_eq!(format!("{:.8}", E(x)), scientific(x, 8));
        }
    }
}
