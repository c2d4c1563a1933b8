//! What the passes need to know about a target.

/// The instructions that generated x86-64 code may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CpuLevel {
    /// Scalar code for any x86-64 processor.
    Generic,
    /// x86-64-v3: AVX2, FMA, F16C, BMI1, BMI2, LZCNT and POPCNT.
    Avx2,
    /// x86-64-v4: also AVX-512 F, BW, CD, DQ and VL.
    Avx512,
}

impl CpuLevel {
    pub const ALL: [CpuLevel; 3] = [CpuLevel::Generic, CpuLevel::Avx2, CpuLevel::Avx512];

    pub fn name(self) -> &'static str {
        ["generic", "avx2", "avx512"][self as usize]
    }

    /// The size of the widest vector, where there are vectors.
    pub fn vector_bytes(self) -> Option<u32> {
        [None, Some(32), Some(64)][self as usize]
    }

    pub fn vector_registers(self) -> u32 {
        if self == CpuLevel::Avx512 { 32 } else { 16 }
    }

    pub fn has_fma(self) -> bool {
        self >= CpuLevel::Avx2
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GpuLanguage {
    Cuda,
    OpenCl,
    Metal,
    Hip,
}

/// What a GPU, or every GPU of one language, can do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GpuTarget {
    pub language: GpuLanguage,
    pub has_f64: bool,
    /// Whether float division and square root can be exact, and subnormals kept.
    pub has_exact_floats: bool,
    pub local_memory_bytes: u64,
}

impl GpuTarget {
    /// What `tc emit` assumes, having no device to ask.
    pub fn typical(language: GpuLanguage) -> Self {
        let is_metal = language == GpuLanguage::Metal;
        GpuTarget {
            language,
            has_f64: !is_metal,
            has_exact_floats: !is_metal,
            local_memory_bytes: if is_metal { 32 << 10 } else { 48 << 10 },
        }
    }
}
