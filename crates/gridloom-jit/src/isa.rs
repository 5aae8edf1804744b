//! The instruction sets.

use crate::target::Target;

/// An instruction set that this processor has.
#[derive(Clone, Copy)]
pub struct Isa {
    name: &'static str,
    pub(crate) target: &'static dyn Target,
}

impl Isa {
    /// The best comes first. On other processors there is none.
    pub fn available() -> Vec<Self> {
        #[cfg(target_arch = "x86_64")]
        {
            use crate::x86::X86;
            let all = [("AVX-512", &X86::Avx512), ("AVX2", &X86::Avx2)].into_iter();
            all.filter(|(_, target)| target.is_available())
                .map(|(name, target)| Self { name, target })
                .collect()
        }
        #[cfg(target_arch = "aarch64")]
        {
            Vec::from_iter(
                cfg!(target_endian = "little")
                    .then_some(Self { name: "NEON", target: &crate::aarch64::Neon }),
            )
        }
        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        Vec::new()
    }

    /// Such as `AVX2`.
    pub fn name(self) -> &'static str {
        self.name
    }
}
