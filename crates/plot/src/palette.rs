//! Colours and shapes that stay distinct for colour-blind readers.

/// Red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Colour(pub u8, pub u8, pub u8);

/// Text and observed data. A terminal shows it in its own foreground colour.
pub(crate) const INK: Colour = Colour(0x22, 0x22, 0x22);
/// Axes, reference lines and priors.
pub(crate) const GREY: Colour = Colour(0x80, 0x80, 0x80);
pub(crate) const GRID: Colour = Colour(0xeb, 0xeb, 0xeb);
pub(crate) const WHITE: Colour = Colour(0xff, 0xff, 0xff);
/// Divergences, which also have a shape of their own.
pub(crate) const ALARM: Colour = Colour(0xb0, 0x00, 0x20);

/// Okabe and Ito's hues without the yellow, which is lost on white, and two of Paul Tol's.
const SERIES: [Colour; 8] = [
    Colour(0x00, 0x72, 0xb2),
    Colour(0xe6, 0x9f, 0x00),
    Colour(0x00, 0x9e, 0x73),
    Colour(0xcc, 0x79, 0xa7),
    Colour(0x56, 0xb4, 0xe9),
    Colour(0xd5, 0x5e, 0x00),
    Colour(0x33, 0x22, 0x88),
    Colour(0x99, 0x99, 0x33),
];

/// How many series can be told apart before colours repeat.
pub(crate) const DISTINCT: usize = SERIES.len();

impl Colour {
    pub fn of_series(series: usize) -> Self {
        SERIES[series % DISTINCT]
    }

    /// From dark blue at 0 to yellow at 1, growing steadily lighter, as viridis does.
    pub fn of_height(share: f64) -> Self {
        const STOPS: [[f64; 3]; 5] = [
            [68., 1., 84.],
            [59., 82., 139.],
            [33., 145., 140.],
            [94., 201., 98.],
            [253., 231., 37.],
        ];
        let place = 4.0 * share.clamp(0.0, 1.0);
        let below = (place as usize).min(3);
        let mix = |i: usize| {
            (STOPS[below][i] + (place - below as f64) * (STOPS[below + 1][i] - STOPS[below][i]))
                as u8
        };
        Self(mix(0), mix(1), mix(2))
    }

    /// The colour laid over white at the given strength, from 0 to 1.
    pub fn tint(self, strength: f64) -> Self {
        let mix = |channel: u8| (255.0 - strength * f64::from(255 - channel)).round() as u8;
        Self(mix(self.0), mix(self.1), mix(self.2))
    }

    pub fn hex(self) -> String {
        format!("#{:02x}{:02x}{:02x}", self.0, self.1, self.2)
    }
}

/// The outline of a marker: a second cue beside colour, which survives a monochrome print.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Shape {
    Circle,
    Triangle,
    Square,
    Diamond,
    Cross,
}

impl Shape {
    pub fn of_series(series: usize) -> Self {
        [Self::Circle, Self::Triangle, Self::Square, Self::Diamond][series % 4]
    }

    pub fn glyph(self) -> &'static str {
        match self {
            Self::Circle => "●",
            Self::Triangle => "▲",
            Self::Square => "■",
            Self::Diamond => "◆",
            Self::Cross => "×",
        }
    }
}
