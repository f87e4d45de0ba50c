//! How many digits a number deserves.

/// How a column of numbers is rounded for people.
#[derive(Clone, Debug, PartialEq)]
pub enum Digits {
    /// This many places after the point.
    Decimals(usize),
    /// This many significant digits, or every digit before the point.
    Significant(usize),
    /// As far as the second digit of each row's uncertainty, such as its standard deviation.
    Uncertain(Vec<f64>),
}

/// Digits for a number whose uncertainty is zero or unknown.
const EXACT_DIGITS: usize = 6;

impl Digits {
    /// The text of `value`, which stands in `row`.
    pub fn show(&self, value: f64, row: usize) -> String {
        if value.is_nan() {
            return "NA".into();
        }
        if value.is_infinite() {
            return value.to_string();
        }
        match self {
            Self::Decimals(places) if value.abs() < 1e15 => fixed(value, *places),
            Self::Decimals(_) => format!("{value:.2e}"),
            Self::Significant(_) if value == 0.0 => "0".into(),
            Self::Significant(digits) => to_place(value, last_place(value, *digits)),
            Self::Uncertain(errors) if errors[row] > 0.0 && errors[row].is_finite() => {
                to_place(value, last_place(errors[row], 2))
            }
            Self::Uncertain(_) if value.fract() == 0.0 => to_place(value, 0),
            Self::Uncertain(_) => match to_place(value, last_place(value, EXACT_DIGITS)) {
                text if text.contains('e') || !text.contains('.') => text,
                text => text.trim_end_matches('0').trim_end_matches('.').into(),
            },
        }
    }
}

/// The power of ten of the leading digit.
fn magnitude(value: f64) -> i32 {
    value.abs().log10().floor() as i32
}

/// The power of ten of the last of `digits` digits, once rounding has carried: 0.00996 is 0.010.
fn last_place(value: f64, digits: usize) -> i32 {
    let digits = digits.max(1) as i32;
    magnitude(value / (1.0 - 0.5 * 10_f64.powi(-digits))).min(f64::MAX_10_EXP) + 1 - digits
}

/// Rounds to the digit worth `10^place`, with an exponent where that is much shorter.
fn to_place(value: f64, place: i32) -> String {
    if value == 0.0 {
        return fixed(value, if place < -6 { 0 } else { (-place).max(0) as usize });
    }
    let leading = magnitude(value);
    let place = place.max(leading - 16);
    if (place < -6 && leading < -4) || (place > 4 && leading > 6) || leading > 15 {
        format!("{value:.*e}", (leading - place).max(0) as usize)
    } else {
        fixed(value, (-place).max(0) as usize)
    }
}

fn fixed(value: f64, places: usize) -> String {
    let text = format!("{value:.places$}");
    match text.strip_prefix('-') {
        Some(zero) if zero.bytes().all(|byte| matches!(byte, b'0' | b'.')) => zero.to_owned(),
        _ => text,
    }
}

#[cfg(test)]
mod tests {
    use super::Digits::{Decimals, Significant, Uncertain};

    #[test]
    fn digits_follow_the_uncertainty() {
        for (value, error, text) in [
            (4.3912, 3.3, "4.4"),
            (1_700_000_000.001_23, 0.01, "1700000000.001"),
            (3.0012e-7, 1e-8, "3.00e-7"),
            (251.4, 68.0, "251"),
            (-0.001, 0.5, "0.00"),
            (1.234e12, 2e10, "1.234e12"),
            (0.125, 0.0, "0.125"),
            (1.0, 0.0, "1"),
            (f64::NAN, 1.0, "NA"),
        ] {
            assert_eq!(Uncertain(vec![error]).show(value, 0), text);
        }
    }

    #[test]
    fn fixed_precision() {
        assert_eq!(Significant(2).show(0.012_34, 0), "0.012");
        assert_eq!(Significant(2).show(0.009_96, 0), "0.010");
        assert_eq!(Significant(2).show(1234.5, 0), "1234");
        assert_eq!(Significant(2).show(1.26e-9, 0), "1.3e-9");
        assert_eq!(Decimals(3).show(1.000_49, 0), "1.000");
    }
}
