//! The choice of instruction set, made once at run time.

use std::sync::OnceLock;

use fearless_simd::Level;

/// An instruction set that this processor has.
#[derive(Clone, Copy, Debug)]
pub struct Isa {
    name: &'static str,
    level: Level,
}

impl Isa {
    /// The ones that have kernels, widest first.
    pub fn available() -> Vec<Self> {
        let best = Level::new();
        #[cfg(target_arch = "x86_64")]
        let levels = [
            ("avx512", best.as_avx512().map(Level::Avx512)),
            ("avx2", best.as_avx2().map(Level::Avx2)),
            ("baseline", best.as_sse2().map(Level::Sse2)),
        ];
        #[cfg(not(target_arch = "x86_64"))]
        let levels =
            [(if cfg!(target_arch = "aarch64") { "neon" } else { "baseline" }, Some(best))];
        levels.into_iter().filter_map(|(name, level)| Some(Self { name, level: level? })).collect()
    }

    /// The widest, or the available one that the environment variable `MIXWELL_ISA` names.
    #[inline]
    pub fn chosen() -> Self {
        static CHOSEN: OnceLock<Isa> = OnceLock::new();
        *CHOSEN.get_or_init(|| {
            let (all, wanted) =
                (Self::available(), std::env::var("MIXWELL_ISA").unwrap_or_default());
            *all.iter().find(|isa| isa.name == wanted).unwrap_or(&all[0])
        })
    }

    /// `avx512`, `avx2`, `neon` or `baseline`.
    pub fn name(self) -> &'static str {
        self.name
    }

    #[doc(hidden)]
    pub fn level(self) -> Level {
        self.level
    }
}

/// Evaluates `$body`, compiled for each instruction set, with `$simd` bound to the token of `$isa`.
/// Only code that is inlined into the body gets the wider instructions.
#[macro_export]
macro_rules! dispatch {
    ($isa:expr, $simd:ident => $body:expr) => {{
        #[cfg(target_arch = "x86_64")]
        use $crate::fearless_simd::{Level, Simd};
        #[cfg(target_arch = "x86_64")]
        let result = match $isa.level() {
            Level::Avx512($simd) => $simd.vectorize(#[inline(always)] || $body),
            Level::Avx2($simd) => $simd.vectorize(#[inline(always)] || $body),
            other => {
                let $simd = other.as_sse2().expect("x86-64 has SSE2");
                $simd.vectorize(#[inline(always)] || $body)
            }
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = $crate::fearless_simd::dispatch!($isa.level(), $simd => $body);
        result
    }};
}
