//! The CUDA C dialect, for NVRTC with no headers.

use super::TranslationUnit;
use super::dialect::{AddressSpace, BitFunction, Dialect, define_live_lanes};
use super::emitter::Emitter;
use super::text::commas;
use crate::{AtomicOp, DriverBug, DriverBugs, Kernel, NativeQuery, Scalar};

/// CUDA C.
///
/// All local memory is dynamic shared memory, since only that can exceed 48 KiB. The kernel's
/// regions take the first [`local_region_bytes`](super::local_region_bytes), and each local
/// argument is passed as the `u32` byte offset at which it starts.
#[derive(Clone, Copy, Debug)]
pub struct Cuda;

const PRELUDE: &str = "\
typedef signed char i8; typedef short i16; typedef int i32; typedef long long i64;
typedef unsigned char u8; typedef unsigned short u16; typedef unsigned u32;
typedef unsigned long long u64; typedef float f32; typedef double f64;
extern __shared__ __align__(16) u8 local_memory[];
";

const SUBGROUPS: &str = "\
#define lane_shuffle(value, lane) __shfl_sync(live_lanes, value, lane)
#define lane_ballot(vote) (u64)__ballot_sync(live_lanes, vote)";

impl Cuda {
    /// The bugs that CUDA C can work around. The emitter's other workarounds are in OpenCL C.
    pub const WORKAROUNDS: DriverBugs = DriverBugs::NONE
        .with(DriverBug::PtxNegation)
        .with(DriverBug::PtxComplement)
        .with(DriverBug::HypotOverflows);

    /// Writes a lowered kernel for any version of NVRTC.
    pub fn emit(&self, kernel: &Kernel) -> TranslationUnit {
        self.emit_for(kernel, Self::WORKAROUNDS)
    }

    /// Writes a lowered kernel for a version of NVRTC that has these bugs.
    pub fn emit_for(&self, kernel: &Kernel, bugs: DriverBugs) -> TranslationUnit {
        let bugs = bugs.iter().filter(|&bug| Self::WORKAROUNDS.has(bug)).collect();
        Emitter::new(kernel, self, bugs).emit()
    }
}

impl Dialect for Cuda {
    fn prelude(&self, _: bool) -> String {
        PRELUDE.into()
    }

    fn subgroup_functions(&self, required_items: Option<usize>) -> String {
        format!("{}\n{SUBGROUPS}", define_live_lanes(required_items, "blockDim.x", "threadIdx.x"))
    }

    fn entry(&self, required_group: Option<[usize; 3]>, _: bool) -> String {
        let bounds = required_group.map(|[x, y, z]| format!(" __launch_bounds__({})", x * y * z));
        format!("extern \"C\" __global__ void{}", bounds.unwrap_or_default())
    }

    fn qualifier(&self, _: AddressSpace) -> &'static str {
        ""
    }

    fn table_qualifier(&self) -> &'static str {
        // Not `__constant__`, which serialises a warp whose lanes read different entries.
        "static __device__ const "
    }

    fn restrict(&self) -> &'static str {
        "__restrict__"
    }

    fn local_arena(&self) -> Option<&'static str> {
        Some("local_memory")
    }

    fn long_suffix(&self) -> &'static str {
        "LL"
    }

    fn vector_type(&self, name: &str, scalar: Scalar, lanes: usize) -> String {
        let members = commas((0..lanes).map(|lane| format!("s{lane:x}")));
        format!("struct __align__({}) {name} {{ {scalar} {members}; }};", lanes * scalar.size())
    }

    fn vector(&self, name: &str, members: &str) -> String {
        format!("{name}{{{members}}}")
    }

    fn loads_bytes_as_words(&self) -> bool {
        // NVRTC 12.9 and 13.0 lose the sign of every fourth result after a load of 16 `i8`s. Words
        // also take fewer instructions.
        true
    }

    fn bitcast(&self, value: &str, to: Scalar) -> String {
        match to {
            Scalar::F32 => format!("__uint_as_float({value})"),
            Scalar::F64 => format!("__longlong_as_double((i64){value})"),
            Scalar::U32 => format!("__float_as_uint({value})"),
            _ => format!("(u64)__double_as_longlong({value})"),
        }
    }

    fn math(&self, name: &str, scalar: Scalar) -> String {
        format!("{name}{}", if scalar == Scalar::F32 { "f" } else { "" })
    }

    fn widens_division(&self) -> bool {
        false
    }

    fn ptx_function(&self, head: &str, ptx: &str, _: &str) -> String {
        format!("static __device__ {head} {{\n{ptx}\n}}")
    }

    fn bit_function(&self, function: BitFunction, scalar: Scalar) -> &'static str {
        let [narrow, wide] = match function {
            BitFunction::CountOnes => ["__popc", "__popcll"],
            BitFunction::LeadingZeros => ["__clz", "__clzll"],
            BitFunction::MulHigh => ["__umulhi", "__umul64hi"],
        };
        if scalar.bits() == 64 { wide } else { narrow }
    }

    fn atomic(&self, op: Option<AtomicOp>, _: Scalar) -> String {
        match op {
            None => "atomicCAS".into(),
            Some(AtomicOp::Swap) => "atomicExch".into(),
            Some(op) => format!("atomic{op:?}"),
        }
    }

    fn is_nvidia(&self) -> bool {
        true
    }

    fn native(&self, query: NativeQuery, dimension: u8) -> String {
        let axis = ["x", "y", "z"][usize::from(dimension)];
        match query {
            NativeQuery::GlobalId => {
                format!("(u64)blockIdx.{axis} * blockDim.{axis} + threadIdx.{axis}")
            }
            NativeQuery::LocalId => format!("threadIdx.{axis}"),
            NativeQuery::GroupId => format!("blockIdx.{axis}"),
            NativeQuery::LocalSize => format!("blockDim.{axis}"),
            NativeQuery::GroupCount => format!("gridDim.{axis}"),
        }
    }

    fn barrier(&self) -> &'static str {
        "__syncthreads()"
    }
}
