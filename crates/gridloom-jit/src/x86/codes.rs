//! The instructions for vectors and floats: for each, the one of AVX2 and the one of AVX-512.

use gridloom_ir::BinaryOp::*;
use gridloom_ir::CompareOp::{Eq, Lt};
use gridloom_ir::Scalar::{self, *};
use gridloom_ir::UnaryOp::{LeadingZeros, Sqrt};
use iced_x86::Code::{self, *};

use super::X86;
use crate::machine::Op::{self, *};
use crate::machine::Ty;

impl X86 {
    pub(super) fn pick<T: Copy>(self, choices: [T; 2]) -> T {
        choices[usize::from(self == Self::Avx512)]
    }

    pub(super) fn code(self, op: Op, ty: Ty) -> Option<Code> {
        let codes = if ty.is_vector { on_vectors(op, ty.lane) } else { on_scalars(op, ty.lane) };
        Some(self.pick(codes)).filter(|&code| code != INVALID)
    }
}

#[rustfmt::skip]
fn on_vectors(op: Op, lane: Scalar) -> [Code; 2] {
    match (op, lane) {
        (Binary(Add), F32) => [VEX_Vaddps_ymm_ymm_ymmm256, EVEX_Vaddps_zmm_k1z_zmm_zmmm512b32_er],
        (Binary(Add), F64) => [VEX_Vaddpd_ymm_ymm_ymmm256, EVEX_Vaddpd_zmm_k1z_zmm_zmmm512b64_er],
        (Binary(Sub), F32) => [VEX_Vsubps_ymm_ymm_ymmm256, EVEX_Vsubps_zmm_k1z_zmm_zmmm512b32_er],
        (Binary(Sub), F64) => [VEX_Vsubpd_ymm_ymm_ymmm256, EVEX_Vsubpd_zmm_k1z_zmm_zmmm512b64_er],
        (Binary(Mul), F32) => [VEX_Vmulps_ymm_ymm_ymmm256, EVEX_Vmulps_zmm_k1z_zmm_zmmm512b32_er],
        (Binary(Mul), F64) => [VEX_Vmulpd_ymm_ymm_ymmm256, EVEX_Vmulpd_zmm_k1z_zmm_zmmm512b64_er],
        (Binary(Div), F32) => [VEX_Vdivps_ymm_ymm_ymmm256, EVEX_Vdivps_zmm_k1z_zmm_zmmm512b32_er],
        (Binary(Div), F64) => [VEX_Vdivpd_ymm_ymm_ymmm256, EVEX_Vdivpd_zmm_k1z_zmm_zmmm512b64_er],
        (Lesser, F32) => [VEX_Vminps_ymm_ymm_ymmm256, EVEX_Vminps_zmm_k1z_zmm_zmmm512b32_sae],
        (Lesser, F64) => [VEX_Vminpd_ymm_ymm_ymmm256, EVEX_Vminpd_zmm_k1z_zmm_zmmm512b64_sae],
        (Greater, F32) => [VEX_Vmaxps_ymm_ymm_ymmm256, EVEX_Vmaxps_zmm_k1z_zmm_zmmm512b32_sae],
        (Greater, F64) => [VEX_Vmaxpd_ymm_ymm_ymmm256, EVEX_Vmaxpd_zmm_k1z_zmm_zmmm512b64_sae],
        (Unary(Sqrt), F32) => [VEX_Vsqrtps_ymm_ymmm256, EVEX_Vsqrtps_zmm_k1z_zmmm512b32_er],
        (Unary(Sqrt), F64) => [VEX_Vsqrtpd_ymm_ymmm256, EVEX_Vsqrtpd_zmm_k1z_zmmm512b64_er],
        (Unary(_), F32) => [VEX_Vroundps_ymm_ymmm256_imm8, EVEX_Vrndscaleps_zmm_k1z_zmmm512b32_imm8_sae],
        (Unary(_), F64) => [VEX_Vroundpd_ymm_ymmm256_imm8, EVEX_Vrndscalepd_zmm_k1z_zmmm512b64_imm8_sae],
        (Unary(LeadingZeros), U32) => [INVALID, EVEX_Vplzcntd_zmm_k1z_zmmm512b32],
        (Unary(LeadingZeros), U64) => [INVALID, EVEX_Vplzcntq_zmm_k1z_zmmm512b64],
        (Binary(And), Bool) => [INVALID, VEX_Kandw_kr_kr_kr],
        (Binary(And), _) => [VEX_Vpand_ymm_ymm_ymmm256, EVEX_Vpandd_zmm_k1z_zmm_zmmm512b32],
        (Binary(Or), Bool) => [INVALID, VEX_Korw_kr_kr_kr],
        (Binary(Or), _) => [VEX_Vpor_ymm_ymm_ymmm256, EVEX_Vpord_zmm_k1z_zmm_zmmm512b32],
        (Binary(Xor), Bool) => [INVALID, VEX_Kxorw_kr_kr_kr],
        (Binary(Xor), _) => [VEX_Vpxor_ymm_ymm_ymmm256, EVEX_Vpxord_zmm_k1z_zmm_zmmm512b32],
        (AndNot, Bool) => [INVALID, VEX_Kandnw_kr_kr_kr],
        (AndNot, _) => [VEX_Vpandn_ymm_ymm_ymmm256, EVEX_Vpandnd_zmm_k1z_zmm_zmmm512b32],
        (Binary(Add), U32) => [VEX_Vpaddd_ymm_ymm_ymmm256, EVEX_Vpaddd_zmm_k1z_zmm_zmmm512b32],
        (Binary(Add), U64) => [VEX_Vpaddq_ymm_ymm_ymmm256, EVEX_Vpaddq_zmm_k1z_zmm_zmmm512b64],
        (Binary(Sub), U32) => [VEX_Vpsubd_ymm_ymm_ymmm256, EVEX_Vpsubd_zmm_k1z_zmm_zmmm512b32],
        (Binary(Sub), U64) => [VEX_Vpsubq_ymm_ymm_ymmm256, EVEX_Vpsubq_zmm_k1z_zmm_zmmm512b64],
        (Binary(Mul), U32) => [VEX_Vpmulld_ymm_ymm_ymmm256, EVEX_Vpmulld_zmm_k1z_zmm_zmmm512b32],
        (Binary(Mul), U64) => [INVALID, EVEX_Vpmullq_zmm_k1z_zmm_zmmm512b64],
        (Binary(Min), I32) => [VEX_Vpminsd_ymm_ymm_ymmm256, EVEX_Vpminsd_zmm_k1z_zmm_zmmm512b32],
        (Binary(Min), U32) => [VEX_Vpminud_ymm_ymm_ymmm256, EVEX_Vpminud_zmm_k1z_zmm_zmmm512b32],
        (Binary(Min), I64) => [INVALID, EVEX_Vpminsq_zmm_k1z_zmm_zmmm512b64],
        (Binary(Min), U64) => [INVALID, EVEX_Vpminuq_zmm_k1z_zmm_zmmm512b64],
        (Binary(Max), I32) => [VEX_Vpmaxsd_ymm_ymm_ymmm256, EVEX_Vpmaxsd_zmm_k1z_zmm_zmmm512b32],
        (Binary(Max), U32) => [VEX_Vpmaxud_ymm_ymm_ymmm256, EVEX_Vpmaxud_zmm_k1z_zmm_zmmm512b32],
        (Binary(Max), I64) => [INVALID, EVEX_Vpmaxsq_zmm_k1z_zmm_zmmm512b64],
        (Binary(Max), U64) => [INVALID, EVEX_Vpmaxuq_zmm_k1z_zmm_zmmm512b64],
        (Binary(Shl), U32) => [VEX_Vpsllvd_ymm_ymm_ymmm256, EVEX_Vpsllvd_zmm_k1z_zmm_zmmm512b32],
        (Binary(Shl), U64) => [VEX_Vpsllvq_ymm_ymm_ymmm256, EVEX_Vpsllvq_zmm_k1z_zmm_zmmm512b64],
        (Binary(Shr), U32) => [VEX_Vpsrlvd_ymm_ymm_ymmm256, EVEX_Vpsrlvd_zmm_k1z_zmm_zmmm512b32],
        (Binary(Shr), U64) => [VEX_Vpsrlvq_ymm_ymm_ymmm256, EVEX_Vpsrlvq_zmm_k1z_zmm_zmmm512b64],
        (Binary(Shr), I32) => [VEX_Vpsravd_ymm_ymm_ymmm256, EVEX_Vpsravd_zmm_k1z_zmm_zmmm512b32],
        (Binary(Shr), I64) => [INVALID, EVEX_Vpsravq_zmm_k1z_zmm_zmmm512b64],
        (MulLowHalves, _) => [VEX_Vpmuludq_ymm_ymm_ymmm256, EVEX_Vpmuludq_zmm_k1z_zmm_zmmm512b64],
        (ShiftLeft(_), U32) => [VEX_Vpslld_ymm_ymm_imm8, EVEX_Vpslld_zmm_k1z_zmmm512b32_imm8],
        (ShiftLeft(_), U64) => [VEX_Vpsllq_ymm_ymm_imm8, EVEX_Vpsllq_zmm_k1z_zmmm512b64_imm8],
        (ShiftRight(_), U32) => [VEX_Vpsrld_ymm_ymm_imm8, EVEX_Vpsrld_zmm_k1z_zmmm512b32_imm8],
        (ShiftRight(_), U64) => [VEX_Vpsrlq_ymm_ymm_imm8, EVEX_Vpsrlq_zmm_k1z_zmmm512b64_imm8],
        (ShiftRight(_), I32) => [VEX_Vpsrad_ymm_ymm_imm8, EVEX_Vpsrad_zmm_k1z_zmmm512b32_imm8],
        (ShiftRight(_), I64) => [INVALID, EVEX_Vpsraq_zmm_k1z_zmmm512b64_imm8],
        (RotateLeft(_), U32) => [INVALID, EVEX_Vprold_zmm_k1z_zmmm512b32_imm8],
        (RotateLeft(_), U64) => [INVALID, EVEX_Vprolq_zmm_k1z_zmmm512b64_imm8],
        (Mask(_), F32) => [VEX_Vcmpps_ymm_ymm_ymmm256_imm8, EVEX_Vcmpps_kr_k1_zmm_zmmm512b32_imm8_sae],
        (Mask(_), F64) => [VEX_Vcmppd_ymm_ymm_ymmm256_imm8, EVEX_Vcmppd_kr_k1_zmm_zmmm512b64_imm8_sae],
        (Mask(Eq), I32 | U32) => [VEX_Vpcmpeqd_ymm_ymm_ymmm256, EVEX_Vpcmpd_kr_k1_zmm_zmmm512b32_imm8],
        (Mask(Eq), I64 | U64) => [VEX_Vpcmpeqq_ymm_ymm_ymmm256, EVEX_Vpcmpq_kr_k1_zmm_zmmm512b64_imm8],
        (Mask(Lt), I32) => [VEX_Vpcmpgtd_ymm_ymm_ymmm256, EVEX_Vpcmpd_kr_k1_zmm_zmmm512b32_imm8],
        (Mask(Lt), I64) => [VEX_Vpcmpgtq_ymm_ymm_ymmm256, EVEX_Vpcmpq_kr_k1_zmm_zmmm512b64_imm8],
        (Mask(_), I32) => [INVALID, EVEX_Vpcmpd_kr_k1_zmm_zmmm512b32_imm8],
        (Mask(_), U32) => [INVALID, EVEX_Vpcmpud_kr_k1_zmm_zmmm512b32_imm8],
        (Mask(_), I64) => [INVALID, EVEX_Vpcmpq_kr_k1_zmm_zmmm512b64_imm8],
        (Mask(_), U64) => [INVALID, EVEX_Vpcmpuq_kr_k1_zmm_zmmm512b64_imm8],
        (Blend, I32 | U32 | F32) => [VEX_Vblendvps_ymm_ymm_ymmm256_ymm, EVEX_Vblendmps_zmm_k1z_zmm_zmmm512b32],
        (Blend, _) => [VEX_Vblendvpd_ymm_ymm_ymmm256_ymm, EVEX_Vblendmpd_zmm_k1z_zmm_zmmm512b64],
        (Permute, _) => [VEX_Vpermd_ymm_ymm_ymmm256, EVEX_Vpermd_zmm_k1z_zmm_zmmm512b32],
        (Convert(F32), I32) => [VEX_Vcvtdq2ps_ymm_ymmm256, EVEX_Vcvtdq2ps_zmm_k1z_zmmm512b32_er],
        (Convert(F32), U32) => [INVALID, EVEX_Vcvtudq2ps_zmm_k1z_zmmm512b32_er],
        (Convert(F64), I32) => [VEX_Vcvtdq2pd_ymm_xmmm128, EVEX_Vcvtdq2pd_zmm_k1z_ymmm256b32_er],
        (Convert(F64), U32) => [INVALID, EVEX_Vcvtudq2pd_zmm_k1z_ymmm256b32_er],
        (Convert(F32), I64) => [INVALID, EVEX_Vcvtqq2ps_ymm_k1z_zmmm512b64_er],
        (Convert(F32), U64) => [INVALID, EVEX_Vcvtuqq2ps_ymm_k1z_zmmm512b64_er],
        (Convert(F64), I64) => [INVALID, EVEX_Vcvtqq2pd_zmm_k1z_zmmm512b64_er],
        (Convert(F64), U64) => [INVALID, EVEX_Vcvtuqq2pd_zmm_k1z_zmmm512b64_er],
        (Convert(I32), F32) => [VEX_Vcvttps2dq_ymm_ymmm256, EVEX_Vcvttps2dq_zmm_k1z_zmmm512b32_sae],
        (Convert(U32), F32) => [INVALID, EVEX_Vcvttps2udq_zmm_k1z_zmmm512b32_sae],
        (Convert(I32), F64) => [VEX_Vcvttpd2dq_xmm_ymmm256, EVEX_Vcvttpd2dq_ymm_k1z_zmmm512b64_sae],
        (Convert(U32), F64) => [INVALID, EVEX_Vcvttpd2udq_ymm_k1z_zmmm512b64_sae],
        (Convert(I64), F64) => [INVALID, EVEX_Vcvttpd2qq_zmm_k1z_zmmm512b64_sae],
        (Convert(U64), F64) => [INVALID, EVEX_Vcvttpd2uqq_zmm_k1z_zmmm512b64_sae],
        (Convert(F64), F32) => [VEX_Vcvtps2pd_ymm_xmmm128, EVEX_Vcvtps2pd_zmm_k1z_ymmm256b32_sae],
        (Convert(F32), F64) => [VEX_Vcvtpd2ps_xmm_ymmm256, EVEX_Vcvtpd2ps_ymm_k1z_zmmm512b64_er],
        (Convert(U64), I32) => [VEX_Vpmovsxdq_ymm_xmmm128, EVEX_Vpmovsxdq_zmm_k1z_ymmm256],
        (Convert(U64), U32) => [VEX_Vpmovzxdq_ymm_xmmm128, EVEX_Vpmovzxdq_zmm_k1z_ymmm256],
        (Convert(U32), U64) => [INVALID, EVEX_Vpmovqd_ymmm256_k1z_zmm],
        (UpperHalf, Bool) => [INVALID, VEX_Kshiftrw_kr_kr_imm8],
        (UpperHalf, _) => [VEX_Vextracti128_xmmm128_ymm_imm8, EVEX_Vextracti64x4_ymmm256_k1z_zmm_imm8],
        (Join, Bool) => [INVALID, VEX_Kunpckbw_kr_kr_kr],
        (Join, _) => [VEX_Vinserti128_ymm_ymm_xmmm128_imm8, EVEX_Vinserti64x4_zmm_k1z_zmm_ymmm256_imm8],
        (MaskBits, _) => [VEX_Vmovmskps_r32_ymm, VEX_Kmovw_r32_kr],
        (Splat | LoadSplat(_), I32 | U32 | F32) => [VEX_Vpbroadcastd_ymm_xmmm32, EVEX_Vbroadcastss_zmm_k1z_xmmm32],
        (Splat | LoadSplat(_), _) => [VEX_Vpbroadcastq_ymm_xmmm64, EVEX_Vbroadcastsd_zmm_k1z_xmmm64],
        (Load(_) | MaskedLoad(_), U8) => [VEX_Vpmovzxbd_ymm_xmmm64, EVEX_Vpmovzxbd_zmm_k1z_xmmm128],
        (Load(_) | MaskedLoad(_), I8) => [VEX_Vpmovsxbd_ymm_xmmm64, EVEX_Vpmovsxbd_zmm_k1z_xmmm128],
        (Load(_) | MaskedLoad(_), U16) => [VEX_Vpmovzxwd_ymm_xmmm128, EVEX_Vpmovzxwd_zmm_k1z_ymmm256],
        (Load(_) | MaskedLoad(_), I16) => [VEX_Vpmovsxwd_ymm_xmmm128, EVEX_Vpmovsxwd_zmm_k1z_ymmm256],
        (Load(_), _) => [VEX_Vmovups_ymm_ymmm256, EVEX_Vmovups_zmm_k1z_zmmm512],
        (MaskedLoad(_), I32 | U32 | F32) => [VEX_Vmaskmovps_ymm_ymm_m256, EVEX_Vmovups_zmm_k1z_zmmm512],
        (MaskedLoad(_), _) => [VEX_Vmaskmovpd_ymm_ymm_m256, EVEX_Vmovupd_zmm_k1z_zmmm512],
        (Store(_) | MaskedStore(_), I8 | U8) => [VEX_Vmovq_xmmm64_xmm, EVEX_Vpmovdb_xmmm128_k1z_zmm],
        (Store(_) | MaskedStore(_), I16 | U16) => [VEX_Vmovups_xmmm128_xmm, EVEX_Vpmovdw_ymmm256_k1z_zmm],
        (Store(_), _) => [VEX_Vmovups_ymmm256_ymm, EVEX_Vmovups_zmmm512_k1z_zmm],
        (MaskedStore(_), I32 | U32 | F32) => [VEX_Vmaskmovps_m256_ymm_ymm, EVEX_Vmovups_zmmm512_k1z_zmm],
        (MaskedStore(_), _) => [VEX_Vmaskmovpd_m256_ymm_ymm, EVEX_Vmovupd_zmmm512_k1z_zmm],
        (Gather(_), I32 | U32 | F32) => [VEX_Vgatherdps_ymm_vm32y_ymm, EVEX_Vgatherdps_zmm_k1_vm32z],
        (Gather(_), _) => [VEX_Vgatherdpd_ymm_vm32x_ymm, EVEX_Vgatherdpd_zmm_k1_vm32y],
        (Scatter(_), I32 | U32 | F32) => [INVALID, EVEX_Vscatterdps_vm32z_k1_zmm],
        (Scatter(_), _) => [INVALID, EVEX_Vscatterdpd_vm32y_k1_zmm],
        _ => [INVALID; 2],
    }
}

#[rustfmt::skip]
fn on_scalars(op: Op, lane: Scalar) -> [Code; 2] {
    match (op, lane) {
        (Binary(Add), F32) => [VEX_Vaddss_xmm_xmm_xmmm32, EVEX_Vaddss_xmm_k1z_xmm_xmmm32_er],
        (Binary(Add), F64) => [VEX_Vaddsd_xmm_xmm_xmmm64, EVEX_Vaddsd_xmm_k1z_xmm_xmmm64_er],
        (Binary(Sub), F32) => [VEX_Vsubss_xmm_xmm_xmmm32, EVEX_Vsubss_xmm_k1z_xmm_xmmm32_er],
        (Binary(Sub), F64) => [VEX_Vsubsd_xmm_xmm_xmmm64, EVEX_Vsubsd_xmm_k1z_xmm_xmmm64_er],
        (Binary(Mul), F32) => [VEX_Vmulss_xmm_xmm_xmmm32, EVEX_Vmulss_xmm_k1z_xmm_xmmm32_er],
        (Binary(Mul), F64) => [VEX_Vmulsd_xmm_xmm_xmmm64, EVEX_Vmulsd_xmm_k1z_xmm_xmmm64_er],
        (Binary(Div), F32) => [VEX_Vdivss_xmm_xmm_xmmm32, EVEX_Vdivss_xmm_k1z_xmm_xmmm32_er],
        (Binary(Div), F64) => [VEX_Vdivsd_xmm_xmm_xmmm64, EVEX_Vdivsd_xmm_k1z_xmm_xmmm64_er],
        (Lesser, F32) => [VEX_Vminss_xmm_xmm_xmmm32, EVEX_Vminss_xmm_k1z_xmm_xmmm32_sae],
        (Lesser, F64) => [VEX_Vminsd_xmm_xmm_xmmm64, EVEX_Vminsd_xmm_k1z_xmm_xmmm64_sae],
        (Greater, F32) => [VEX_Vmaxss_xmm_xmm_xmmm32, EVEX_Vmaxss_xmm_k1z_xmm_xmmm32_sae],
        (Greater, F64) => [VEX_Vmaxsd_xmm_xmm_xmmm64, EVEX_Vmaxsd_xmm_k1z_xmm_xmmm64_sae],
        (Unary(Sqrt), F32) => [VEX_Vsqrtss_xmm_xmm_xmmm32, EVEX_Vsqrtss_xmm_k1z_xmm_xmmm32_er],
        (Unary(Sqrt), F64) => [VEX_Vsqrtsd_xmm_xmm_xmmm64, EVEX_Vsqrtsd_xmm_k1z_xmm_xmmm64_er],
        (Unary(_), F32) => [VEX_Vroundss_xmm_xmm_xmmm32_imm8, EVEX_Vrndscaless_xmm_k1z_xmm_xmmm32_imm8_sae],
        (Unary(_), F64) => [VEX_Vroundsd_xmm_xmm_xmmm64_imm8, EVEX_Vrndscalesd_xmm_k1z_xmm_xmmm64_imm8_sae],
        (Binary(And), _) => [VEX_Vandps_xmm_xmm_xmmm128, EVEX_Vandps_xmm_k1z_xmm_xmmm128b32],
        (Binary(Or), _) => [VEX_Vorps_xmm_xmm_xmmm128, EVEX_Vorps_xmm_k1z_xmm_xmmm128b32],
        (Binary(Xor), _) => [VEX_Vxorps_xmm_xmm_xmmm128, EVEX_Vxorps_xmm_k1z_xmm_xmmm128b32],
        (Compare(_), F32) => [VEX_Vucomiss_xmm_xmmm32, EVEX_Vucomiss_xmm_xmmm32_sae],
        (Compare(_), F64) => [VEX_Vucomisd_xmm_xmmm64, EVEX_Vucomisd_xmm_xmmm64_sae],
        (Mask(_), F32) => [VEX_Vcmpss_xmm_xmm_xmmm32_imm8, EVEX_Vcmpss_kr_k1_xmm_xmmm32_imm8_sae],
        (Mask(_), F64) => [VEX_Vcmpsd_xmm_xmm_xmmm64_imm8, EVEX_Vcmpsd_kr_k1_xmm_xmmm64_imm8_sae],
        (Blend, F32) => [VEX_Vblendvps_xmm_xmm_xmmm128_xmm, EVEX_Vblendmps_xmm_k1z_xmm_xmmm128b32],
        (Blend, F64) => [VEX_Vblendvpd_xmm_xmm_xmmm128_xmm, EVEX_Vblendmpd_xmm_k1z_xmm_xmmm128b64],
        (Convert(F32), I32) => [VEX_Vcvtsi2ss_xmm_xmm_rm32, EVEX_Vcvtsi2ss_xmm_xmm_rm32_er],
        (Convert(F32), I64) => [VEX_Vcvtsi2ss_xmm_xmm_rm64, EVEX_Vcvtsi2ss_xmm_xmm_rm64_er],
        (Convert(I32), F32) => [VEX_Vcvttss2si_r32_xmmm32, EVEX_Vcvttss2si_r32_xmmm32_sae],
        (Convert(I64), F32) => [VEX_Vcvttss2si_r64_xmmm32, EVEX_Vcvttss2si_r64_xmmm32_sae],
        (Convert(F64), I32) => [VEX_Vcvtsi2sd_xmm_xmm_rm32, EVEX_Vcvtsi2sd_xmm_xmm_rm32_er],
        (Convert(F64), I64) => [VEX_Vcvtsi2sd_xmm_xmm_rm64, EVEX_Vcvtsi2sd_xmm_xmm_rm64_er],
        (Convert(I32), F64) => [VEX_Vcvttsd2si_r32_xmmm64, EVEX_Vcvttsd2si_r32_xmmm64_sae],
        (Convert(I64), F64) => [VEX_Vcvttsd2si_r64_xmmm64, EVEX_Vcvttsd2si_r64_xmmm64_sae],
        (Convert(F64), F32) => [VEX_Vcvtss2sd_xmm_xmm_xmmm32, EVEX_Vcvtss2sd_xmm_k1z_xmm_xmmm32_sae],
        (Convert(F32), F64) => [VEX_Vcvtsd2ss_xmm_xmm_xmmm64, EVEX_Vcvtsd2ss_xmm_k1z_xmm_xmmm64_er],
        (Transfer, F32) => [VEX_Vmovd_rm32_xmm, EVEX_Vmovd_rm32_xmm],
        (Transfer, F64) => [VEX_Vmovq_rm64_xmm, EVEX_Vmovq_rm64_xmm],
        (Transfer, I32 | U32) => [VEX_Vmovd_xmm_rm32, EVEX_Vmovd_xmm_rm32],
        (Transfer, _) => [VEX_Vmovq_xmm_rm64, EVEX_Vmovq_xmm_rm64],
        (Load(_), F32) => [VEX_Vmovss_xmm_m32, EVEX_Vmovss_xmm_k1z_m32],
        (Load(_), F64) => [VEX_Vmovsd_xmm_m64, EVEX_Vmovsd_xmm_k1z_m64],
        (Store(_), F32) => [VEX_Vmovss_m32_xmm, EVEX_Vmovss_m32_k1_xmm],
        (Store(_), F64) => [VEX_Vmovsd_m64_xmm, EVEX_Vmovsd_m64_k1_xmm],
        _ => [INVALID; 2],
    }
}

/// The fused multiply-adds that order their operands as 132, 213 and 231.
#[rustfmt::skip]
pub(super) fn mul_adds(ty: Ty) -> [[Code; 2]; 3] {
    match (ty.is_vector, ty.lane) {
        (true, F32) => [
            [VEX_Vfmadd132ps_ymm_ymm_ymmm256, EVEX_Vfmadd132ps_zmm_k1z_zmm_zmmm512b32_er],
            [VEX_Vfmadd213ps_ymm_ymm_ymmm256, EVEX_Vfmadd213ps_zmm_k1z_zmm_zmmm512b32_er],
            [VEX_Vfmadd231ps_ymm_ymm_ymmm256, EVEX_Vfmadd231ps_zmm_k1z_zmm_zmmm512b32_er],
        ],
        (true, _) => [
            [VEX_Vfmadd132pd_ymm_ymm_ymmm256, EVEX_Vfmadd132pd_zmm_k1z_zmm_zmmm512b64_er],
            [VEX_Vfmadd213pd_ymm_ymm_ymmm256, EVEX_Vfmadd213pd_zmm_k1z_zmm_zmmm512b64_er],
            [VEX_Vfmadd231pd_ymm_ymm_ymmm256, EVEX_Vfmadd231pd_zmm_k1z_zmm_zmmm512b64_er],
        ],
        (false, F32) => [
            [VEX_Vfmadd132ss_xmm_xmm_xmmm32, EVEX_Vfmadd132ss_xmm_k1z_xmm_xmmm32_er],
            [VEX_Vfmadd213ss_xmm_xmm_xmmm32, EVEX_Vfmadd213ss_xmm_k1z_xmm_xmmm32_er],
            [VEX_Vfmadd231ss_xmm_xmm_xmmm32, EVEX_Vfmadd231ss_xmm_k1z_xmm_xmmm32_er],
        ],
        (false, _) => [
            [VEX_Vfmadd132sd_xmm_xmm_xmmm64, EVEX_Vfmadd132sd_xmm_k1z_xmm_xmmm64_er],
            [VEX_Vfmadd213sd_xmm_xmm_xmmm64, EVEX_Vfmadd213sd_xmm_k1z_xmm_xmmm64_er],
            [VEX_Vfmadd231sd_xmm_xmm_xmmm64, EVEX_Vfmadd231sd_xmm_k1z_xmm_xmmm64_er],
        ],
    }
}
