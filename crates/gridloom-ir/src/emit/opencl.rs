//! The OpenCL C 1.2 dialect.

use super::TranslationUnit;
use super::dialect::{AddressSpace, BitFunction, Dialect, define_live_lanes};
use super::emitter::Emitter;
use crate::{AtomicOp, DriverBug, DriverBugs, Kernel, NativeQuery, Scalar};

/// OpenCL C 1.2, as one device takes it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OpenCl {
    /// How shuffles and ballots are written, if the device has them.
    pub subgroups: Option<Subgroups>,
    /// Whether `f32` division and square root go through `f64`, which rounds them correctly on a
    /// device that does not promise to.
    pub widen_division: bool,
    /// What the C must work around.
    pub bugs: DriverBugs,
}

/// A way to reach sub-groups from OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subgroups {
    /// Inline PTX, on warps of 32.
    Ptx,
    /// `cl_intel_subgroups`, at this required size, which is at most 32.
    Intel(usize),
}

const PRELUDE: &str = "\
#ifdef cl_khr_int64_extended_atomics
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
#endif
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
typedef double f64;
#endif
typedef char i8; typedef short i16; typedef int i32; typedef long i64;
typedef uchar u8; typedef ushort u16; typedef uint u32; typedef ulong u64;
typedef float f32;
";

const PTX_SUBGROUPS: &str = r#"u32 lane_shuffle(u32 value, u32 lane) {
    u32 result;
    asm volatile("shfl.sync.idx.b32 %0, %1, %2, 31, %3;"
        : "=r"(result) : "r"(value), "r"(lane), "r"(live_lanes));
    return result;
}
u64 lane_ballot(bool vote) {
    u32 result;
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %2; }"
        : "=r"(result) : "r"((u32)vote), "r"(live_lanes));
    return result;
}"#;

const INTEL_SUBGROUPS: &str = "\
#define lane_shuffle(value, lane) intel_sub_group_shuffle(value, lane)
#define lane_ballot(vote) (u64)sub_group_reduce_add((u32)(vote) << get_sub_group_local_id())";

impl OpenCl {
    /// Writes a lowered kernel.
    pub fn emit(&self, kernel: &Kernel) -> TranslationUnit {
        Emitter::new(kernel, self, self.bugs).emit()
    }
}

impl Dialect for OpenCl {
    fn prelude(&self, fast_math: bool) -> String {
        format!("#pragma OPENCL FP_CONTRACT {}\n{PRELUDE}", if fast_math { "ON" } else { "OFF" })
    }

    fn subgroup_functions(&self, required_items: Option<usize>) -> String {
        match self.subgroups.expect("lowering leaves no shuffle where sub-groups are not native") {
            Subgroups::Ptx => {
                let (size, id) = ("(u32)get_local_size(0)", "(u32)get_local_id(0)");
                format!("{}\n{PTX_SUBGROUPS}", define_live_lanes(required_items, size, id))
            }
            Subgroups::Intel(_) => INTEL_SUBGROUPS.into(),
        }
    }

    fn entry(&self, required_group: Option<[usize; 3]>, uses_subgroups: bool) -> String {
        let mut entry = String::new();
        if let Some([x, y, z]) = required_group {
            entry += &format!("__attribute__((reqd_work_group_size({x}, {y}, {z})))\n");
        }
        if let (true, Some(Subgroups::Intel(width))) = (uses_subgroups, self.subgroups) {
            entry += &format!("__attribute__((intel_reqd_sub_group_size({width})))\n");
        }
        entry + "kernel void"
    }

    fn qualifier(&self, space: AddressSpace) -> &'static str {
        match space {
            AddressSpace::Global => "global ",
            AddressSpace::Local => "local ",
            AddressSpace::Private if self.bugs.has(DriverBug::PrivateArrays) => "volatile ",
            AddressSpace::Private => "",
            AddressSpace::Constant => "constant ",
        }
    }

    fn table_qualifier(&self) -> &'static str {
        "constant "
    }

    fn restrict(&self) -> &'static str {
        "restrict"
    }

    fn local_arena(&self) -> Option<&'static str> {
        None
    }

    fn long_suffix(&self) -> &'static str {
        "L"
    }

    fn vector_type(&self, name: &str, scalar: Scalar, lanes: usize) -> String {
        format!("typedef {}{lanes} {name};", builtin(scalar))
    }

    fn vector(&self, name: &str, members: &str) -> String {
        format!("({name})({members})")
    }

    fn bitcast(&self, value: &str, to: Scalar) -> String {
        format!("as_{}({value})", builtin(to))
    }

    fn math(&self, name: &str, _: Scalar) -> String {
        name.into()
    }

    fn widens_division(&self) -> bool {
        self.widen_division
    }

    fn ptx_function(&self, head: &str, ptx: &str, plain: &str) -> String {
        if self.is_nvidia() {
            return format!("{head} {{\n{ptx}\n}}");
        }
        // An export does not know its compiler.
        format!("{head} {{\n#ifdef __NV_CL_C_VERSION\n{ptx}\n#else\n    {plain}\n#endif\n}}")
    }

    fn bit_function(&self, function: BitFunction, _: Scalar) -> &'static str {
        match function {
            BitFunction::CountOnes => "popcount",
            BitFunction::LeadingZeros => "clz",
            BitFunction::MulHigh => "mul_hi",
        }
    }

    fn atomic(&self, op: Option<AtomicOp>, scalar: Scalar) -> String {
        let name = match op {
            None => "cmpxchg".into(),
            Some(AtomicOp::Swap) => "xchg".into(),
            Some(op) => format!("{op:?}").to_lowercase(),
        };
        match scalar.bits() {
            _ if scalar.is_float() => format!("{name}_{scalar}_atomically"),
            64 => format!("atom_{name}"),
            _ => format!("atomic_{name}"),
        }
    }

    fn is_nvidia(&self) -> bool {
        self.subgroups == Some(Subgroups::Ptx)
    }

    fn float_atomic_add(&self, scalar: Scalar) -> Option<String> {
        let (name, register) = (
            self.atomic(Some(AtomicOp::Add), scalar),
            if scalar == Scalar::F32 { 'f' } else { 'd' },
        );
        Some(format!(
            r#"{scalar} {name}(global {scalar} *to, {scalar} addend) {{
    {scalar} old;
    asm volatile("atom.global.add.{scalar} %0, [%1], %2;"
        : "={register}"(old) : "l"(to), "{register}"(addend) : "memory");
    return old;
}}"#
        ))
    }

    fn native(&self, query: NativeQuery, dimension: u8) -> String {
        let name = match query {
            NativeQuery::GlobalId => "global_id",
            NativeQuery::LocalId => "local_id",
            NativeQuery::GroupId => "group_id",
            NativeQuery::LocalSize => "local_size",
            NativeQuery::GroupCount => "num_groups",
        };
        format!("get_{name}({dimension})")
    }

    fn barrier(&self) -> &'static str {
        "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"
    }
}

fn builtin(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::I8 => "char",
        Scalar::I16 => "short",
        Scalar::I32 => "int",
        Scalar::I64 => "long",
        Scalar::Bool | Scalar::U8 => "uchar",
        Scalar::U16 => "ushort",
        Scalar::U32 => "uint",
        Scalar::U64 => "ulong",
        Scalar::F32 => "float",
        Scalar::F64 => "double",
    }
}
