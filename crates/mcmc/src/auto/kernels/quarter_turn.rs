//! Hamiltonian Monte Carlo for a target that is close to normal: a quarter of a turn, and no tree.
//!
//! A quarter turn of a standard normal's motion swaps position and momentum, so it gives an
//! independent draw. NUTS has to go more than half way round to find that out.
//!
//! What the normal leaves of the force is small, so the error in the energy is mostly that of a quadrature of
//! its work. Kicks at the nodes of Lobatto's rule, with its weights, make that far smaller than even ones do
//! (Laskar and Robutel 2001, "High order symplectic integrators for perturbed Hamiltonian systems").

use std::f64::consts::FRAC_PI_2;

use crate::auto::geometry::Integrator;

/// For Lobatto's rule in 1 to 4 steps: each step's share of the whole, and the share of it that is kicked
/// before its drift. Each reads the same backwards, so a turn is reversible.
const RULES: [&[(f64, f64)]; 4] = [
    &[(1.0, 0.5)],
    &[(0.5, 1.0 / 3.0), (0.5, 2.0 / 3.0)],
    &[
        (0.276393202250021, 0.3015028323958246),
        (0.4472135954999579, 0.5),
        (0.276393202250021, 0.6984971676041754),
    ],
    &[
        (0.1726731646460114, 0.289564392373896),
        (0.3273268353539886, 0.45687991763486324),
        (0.3273268353539886, 0.5431200823651368),
        (0.1726731646460114, 0.710435607626104),
    ],
];

/// A quarter turn in so many steps, and the mean step.
pub fn steps(count: u32) -> (impl Iterator<Item = Integrator>, Integrator) {
    // A target that needs more steps is too far from normal to gain by a rule.
    let rule = RULES.get(count as usize - 1).unwrap_or(&RULES[0]);
    let mean = Integrator::split(FRAC_PI_2 / f64::from(count));
    let length = mean.size() * rule.len() as f64;
    let step =
        move |&(share, early): &(f64, f64)| Integrator::split(share * length).kicking_early(early);
    (rule.iter().cycle().take(count as usize).map(step), mean)
}
