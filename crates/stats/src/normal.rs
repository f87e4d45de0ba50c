//! The normal quantile function: algorithm AS 241 of Wichura (1988), good to 16 digits.

/// Numerators and denominators, highest power first.
const CENTRE: [[f64; 8]; 2] = [
    [
        2509.0809287301227,
        33430.57558358813,
        67265.7709270087,
        45921.95393154987,
        13731.69376550946,
        1971.5909503065513,
        133.14166789178438,
        3.3871328727963665,
    ],
    [
        5226.495278852854,
        28729.085735721943,
        39307.89580009271,
        21213.794301586597,
        5394.196021424751,
        687.1870074920579,
        42.31333070160091,
        1.0,
    ],
];
const TAIL: [[f64; 8]; 2] = [
    [
        0.0007745450142783414,
        0.022723844989269184,
        0.2417807251774506,
        1.2704582524523684,
        3.6478483247632045,
        5.769497221460691,
        4.630337846156546,
        1.4234371107496835,
    ],
    [
        1.0507500716444169e-09,
        0.0005475938084995345,
        0.015198666563616457,
        0.14810397642748008,
        0.6897673349851,
        1.6763848301838038,
        2.053191626637759,
        1.0,
    ],
];

/// The standard normal quantile of `p`, which is at least 1e-11 from 0 and 1, as the share of any rank is.
pub fn quantile(p: f64) -> f64 {
    let ratio = |terms: [[f64; 8]; 2], x: f64| {
        let [above, below] =
            terms.map(|terms| terms.into_iter().fold(0.0, |sum, term| sum * x + term));
        above / below
    };
    let offset = p - 0.5;
    if offset.abs() <= 0.425 {
        return offset * ratio(CENTRE, 0.180625 - offset * offset);
    }
    ratio(TAIL, (-p.min(1.0 - p).ln()).sqrt() - 1.6).copysign(offset)
}
