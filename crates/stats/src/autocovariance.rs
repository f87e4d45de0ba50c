//! Autocovariances at every lag at once, by the fast Fourier transform.

use realfft::RealFftPlanner;
use realfft::num_complex::Complex;

use crate::moments::mean;

/// A chain's autocorrelations at lags 0 to `max_lag`, or as far as it is long; NaN if it is constant.
pub fn autocorrelation(chain: &[f64], max_lag: usize) -> Vec<f64> {
    let centre = mean(chain);
    let centred: Vec<f64> = chain.iter().map(|value| value - centre).collect();
    let mut sums = Transform::default().lagged_products([&centred[..]], chain.len());
    sums.truncate(max_lag.saturating_add(1));
    let at_zero = sums.first().copied().unwrap_or(f64::NAN);
    sums.iter().map(|sum| sum / at_zero).collect()
}

/// Keeps the plans of the transforms made so far.
#[derive(Default)]
pub(crate) struct Transform {
    planner: Option<RealFftPlanner<f64>>,
}

impl Transform {
    /// For each lag below `len`, the sum of `x[i] * x[i + lag]` over all the series, each `len` long.
    pub(crate) fn lagged_products<'a>(
        &mut self,
        series: impl IntoIterator<Item = &'a [f64]>,
        len: usize,
    ) -> Vec<f64> {
        // Padding to twice the length keeps the circular products from wrapping round.
        let size = (2 * len).next_power_of_two().max(2);
        let planner = self.planner.get_or_insert_with(RealFftPlanner::new);
        let (forward, inverse) = (planner.plan_fft_forward(size), planner.plan_fft_inverse(size));
        let mut signal = forward.make_input_vec();
        let mut spectrum = forward.make_output_vec();
        let mut power = vec![Complex::default(); spectrum.len()];
        for values in series {
            signal[..len].copy_from_slice(values);
            signal[len..].fill(0.0);
            forward.process(&mut signal, &mut spectrum).expect("the plan made these buffers");
            for (power, term) in power.iter_mut().zip(&spectrum) {
                power.re += term.norm_sqr();
            }
        }
        inverse.process(&mut power, &mut signal).expect("a power spectrum is real");
        signal.truncate(len);
        signal.iter_mut().for_each(|sum| *sum /= size as f64);
        signal
    }
}
