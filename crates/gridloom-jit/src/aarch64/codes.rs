//! The opcodes of the operations that need no more than their registers filled in.

use gridloom_ir::BinaryOp::*;
use gridloom_ir::CompareOp::{Eq, Le, Lt, Ne};
use gridloom_ir::Scalar::{self, *};
use gridloom_ir::UnaryOp::*;
use smallvec::{SmallVec, smallvec};

use crate::machine::{Op, Ty};

/// The first opcode takes the operands, and each of the others takes the result before it.
pub type Sequence = SmallVec<[u32; 4]>;

/// The bit that makes an instruction work on `x` registers, and not on `w` ones.
pub fn general_size(ty: Ty) -> u32 {
    u32::from(ty.is_wide()) << 31
}

/// The bit that makes floats or lanes 64 bits wide, and not 32.
pub fn lane_size(ty: Ty) -> u32 {
    u32::from(ty.is_wide()) << 22
}

/// The bit that makes an instruction on vectors take them as unsigned.
pub fn unsigned(lane: Scalar) -> u32 {
    u32::from(!lane.is_signed()) << 29
}

/// `sxtl` or `uxtl`, which doubles the width of the lanes in a register's lower half.
pub fn widen(bits: u32, sign_of: Scalar) -> u32 {
    0x0F00_A400 | unsigned(sign_of) | bits << 16
}

/// `xtn`, which truncates lanes to this many bits, into a register's lower half.
pub fn narrow(bits: u32) -> u32 {
    0x0E21_2800 | (bits / 8).ilog2() << 22
}

/// Whether the instruction takes its operands in the opposite order to the operation.
pub fn is_reversed(op: Op) -> bool {
    matches!(op, Op::AndNot | Op::Mask(Lt | Le))
}

pub fn sequence(op: Op, ty: Ty) -> Option<Sequence> {
    match op {
        Op::Convert(to) => Some(smallvec![conversion(ty, ty.of(to))?]),
        _ if ty.lane.is_float() => on_floats(op, ty).or_else(|| on_any_lanes(op)),
        _ if ty.is_vector => on_integer_lanes(op, ty).or_else(|| on_any_lanes(op)),
        _ => on_general(op, ty),
    }
}

#[rustfmt::skip]
fn on_general(op: Op, ty: Ty) -> Option<Sequence> {
    let (size, bits, is_signed) = (general_size(ty), ty.lane.bits(), ty.lane.is_signed());
    // `sbfm` or `ubfm`: rotates right, and keeps what was at or below the top bit.
    let field = |rotation: u32, top: u32| {
        let code = if is_signed { 0x1300_0000 } else { 0x5300_0000 };
        code | size | lane_size(ty) | rotation << 16 | top << 10
    };
    let (clz, to_float, from_float) = (0x5AC0_1000 | size, 0x1E27_0000 | size | lane_size(ty), 0x1E26_0000);
    Some(match op {
        Op::Binary(Add) => smallvec![0x0B00_0000 | size],
        Op::Binary(Sub) => smallvec![0x4B00_0000 | size],
        Op::Binary(And) => smallvec![0x0A00_0000 | size],
        Op::Binary(Or) => smallvec![0x2A00_0000 | size],
        Op::Binary(Xor) => smallvec![0x4A00_0000 | size],
        Op::Binary(Mul) => smallvec![0x1B00_7C00 | size],
        Op::Binary(MulHigh) if ty == Ty::U64 => smallvec![0x9BC0_7C00],
        Op::Binary(Div) if !is_signed => smallvec![0x1AC0_0800 | size],
        Op::Binary(Shl) => smallvec![0x1AC0_2000 | size],
        Op::Binary(Shr) if is_signed => smallvec![0x1AC0_2800 | size],
        Op::Binary(Shr) => smallvec![0x1AC0_2400 | size],
        Op::AddScaled(shift) => smallvec![0x8B00_0000 | u32::from(shift) << 10],
        Op::ShiftLeft(by) => smallvec![field(bits - u32::from(by), bits - 1 - u32::from(by))],
        Op::ShiftRight(by) => smallvec![field(by.into(), bits - 1)],
        Op::Transfer => smallvec![to_float],
        Op::Unary(LeadingZeros) => smallvec![clz],
        Op::Unary(TrailingZeros) => smallvec![0x5AC0_0000 | size, clz], // rbit
        Op::Unary(CountOnes) => smallvec![to_float, 0x0E20_5800, 0x0E31_B800, from_float], // cnt, addv
        Op::Unary(HalfToSingle) => smallvec![to_float, 0x1EE2_4000, from_float], // fcvt
        Op::Unary(SingleToHalf) => smallvec![to_float, 0x1E23_C000, from_float],
        _ => return None,
    })
}

#[rustfmt::skip]
fn on_floats(op: Op, ty: Ty) -> Option<Sequence> {
    let size = lane_size(ty);
    let either = |scalar: u32, vector: u32| smallvec![size | if ty.is_vector { vector } else { scalar }];
    Some(match op {
        Op::Binary(Add) => either(0x1E20_2800, 0x4E20_D400),
        Op::Binary(Sub) => either(0x1E20_3800, 0x4EA0_D400),
        Op::Binary(Mul) => either(0x1E20_0800, 0x6E20_DC00),
        Op::Binary(Div) => either(0x1E20_1800, 0x6E20_FC00),
        Op::Unary(Sqrt) => either(0x1E21_C000, 0x6EA1_F800),
        Op::Unary(RoundTiesEven) => either(0x1E24_4000, 0x4E21_8800),
        Op::Unary(Floor) => either(0x1E25_4000, 0x4E21_9800),
        Op::Unary(Ceil) => either(0x1E24_C000, 0x4EA1_8800),
        Op::Unary(Trunc) => either(0x1E25_C000, 0x4EA1_9800),
        Op::Mask(Eq) => either(0x5E20_E400, 0x4E20_E400),
        Op::Mask(Lt) => either(0x7EA0_E400, 0x6EA0_E400),
        Op::Mask(Le) => either(0x7E20_E400, 0x6E20_E400),
        // For vectors the builder negates `Eq`, which a selection then undoes for nothing.
        Op::Mask(Ne) if !ty.is_vector => smallvec![0x5E20_E400 | size, 0x6E20_5800], // fcmeq, mvn
        Op::Transfer => smallvec![0x1E26_0000 | general_size(ty) | size],
        Op::Splat => smallvec![0x4E00_0400 | (ty.lane.bits() / 8) << 16],
        _ => return None,
    })
}

#[rustfmt::skip]
fn on_integer_lanes(op: Op, ty: Ty) -> Option<Sequence> {
    let (size, sign, bits) = (lane_size(ty), unsigned(ty.lane), ty.lane.bits());
    Some(match op {
        Op::Binary(Add) => smallvec![0x4EA0_8400 | size],
        Op::Binary(Sub) => smallvec![0x6EA0_8400 | size],
        Op::Binary(Mul) if bits == 32 => smallvec![0x4EA0_9C00],
        Op::Binary(Min) if bits == 32 => smallvec![0x4EA0_6C00 | sign],
        Op::Binary(Max) if bits == 32 => smallvec![0x4EA0_6400 | sign],
        Op::Binary(Shl) => smallvec![0x4EA0_4400 | sign | size],
        Op::ShiftLeft(by) => smallvec![0x4F00_5400 | (bits + u32::from(by)) << 16],
        Op::ShiftRight(by) => smallvec![0x4F00_0400 | sign | (2 * bits - u32::from(by)) << 16],
        Op::Mask(Eq) => smallvec![0x6EA0_8C00 | size],
        Op::Mask(Lt) => smallvec![0x4EA0_3400 | sign | size],
        Op::Mask(Le) => smallvec![0x4EA0_3C00 | sign | size],
        Op::Splat => smallvec![0x4E00_0C00 | (bits / 8) << 16],
        Op::SumLanes => smallvec![0x4EB1_B800, 0x1E26_0000], // addv, fmov
        Op::Unary(LeadingZeros) if bits == 32 => smallvec![0x6EA0_4800],
        Op::Unary(CountOnes) => {
            // `cnt` counts in each byte, and each `uaddlp` adds neighbours.
            let sums = (0..(bits / 8).ilog2()).map(|step| 0x6E20_2800 | step << 22);
            [0x4E20_5800].into_iter().chain(sums).collect()
        }
        Op::Unary(HalfToSingle) => smallvec![narrow(16), 0x0E21_7800], // fcvtl
        Op::Unary(SingleToHalf) => smallvec![0x0E21_6800, widen(16, U16)], // fcvtn
        _ => return None,
    })
}

/// The logical ones also serve for scalar floats.
fn on_any_lanes(op: Op) -> Option<Sequence> {
    Some(smallvec![match op {
        Op::Binary(And) => 0x4E20_1C00,
        Op::Binary(Or) => 0x4EA0_1C00,
        Op::Binary(Xor) => 0x6E20_1C00,
        Op::AndNot => 0x4E60_1C00,    // bic
        Op::UpperHalf => 0x4E18_0400, // dup
        Op::Join => 0x4EC0_3800,      // zip1
        Op::Permute => 0x4E00_0000,   // tbl
        _ => return None,
    }])
}

fn conversion(from: Ty, to: Ty) -> Option<u32> {
    let scalar = |integer: Ty, float: Ty| {
        general_size(integer) | lane_size(float) | u32::from(!integer.lane.is_signed()) << 16
    };
    let is_same_size = from.lane.size() == to.lane.size();
    Some(match (from.is_vector, from.lane, to.lane) {
        (false, F32, F64) => 0x1E22_C000,                        // fcvt
        (false, F64, F32) => 0x1E62_4000,                        // fcvt
        (false, F32 | F64, _) => 0x1E38_0000 | scalar(to, from), // fcvtzs
        (false, _, F32 | F64) => 0x1E22_0000 | scalar(from, to), // scvtf
        (false, I32, _) => 0x9340_7C00,                          // sxtw
        (false, ..) => 0x5300_7C00,                              // lsr by 0
        (true, F32, F64) => 0x0E61_7800,                         // fcvtl
        (true, F64, F32) => 0x0E61_6800,                         // fcvtn
        (true, F32 | F64, _) if is_same_size => 0x4EA1_B800 | unsigned(to.lane) | lane_size(to),
        (true, _, F32 | F64) if is_same_size => 0x4E21_D800 | unsigned(from.lane) | lane_size(to),
        (true, I32 | U32, I64 | U64) => widen(32, from.lane),
        (true, I64 | U64, I32 | U32) => narrow(32),
        _ => return None,
    })
}
