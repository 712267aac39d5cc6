"""Names for operands and operand types, which LLVM's libraries have only as numbers.

The numbers change between releases, so each is learnt from one opcode that is known to use it and
then names every operand with that number. Where an LLVM lacks the example, there is no name.
"""

from typing import Any

_COMMON_TYPES = ("UNKNOWN", "IMMEDIATE", "REGISTER", "MEMORY", "PCREL")

# An opcode and all of its operands, with _ for those that it does not have to name.
_NAME_EXAMPLES = """
    V_ADD3_U32_e64_dpp vdst old src0 src1 src2 dpp_ctrl row_mask bank_mask bound_ctrl
    V_ADD3_U32_e64_dpp8_gfx11 _ _ _ _ _ dpp8 fi
    V_ADDC_U32_sdwa _ src0_modifiers _ src1_modifiers _ clamp dst_sel dst_unused src0_sel src1_sel
    V_BITOP3_B16_e64 _ _ _ _ _ src2_modifiers _ bitop3 op_sel
    V_CVT_F16_BF8_e64 _ _ _ byte_sel _
    V_CVT_SCALE_PK16_BF16_BF6_e64 _ _ _ scale_sel
    V_DOT2_F32_BF16 _ _ _ _ _ _ _ _ _ op_sel_hi neg_lo neg_hi
    V_INTERP_P10_F16_F32_inreg_fake16 _ _ _ _ _ _ _ _ _ waitexp
    V_INTERP_P1LL_F16 _ _ _ attr attrchan high _ omod
    V_MFMA_F32_16X16X16BF16_1K_e64 _ _ _ _ cbsz abid blgp
    V_MFMA_SCALE_F32_16X16X128_F8F6F4_f4_f4_e64 _ _ _ _ _ _ scale_src0 scale_src1 _ _
    V_PERMLANE16_SWAP_B32_e32 _ src0_out vdst_in _
    V_SWAPREL_B32 _ vdst1 _ _
    V_SWMMAC_BF16_16X16X32_BF16_w64_twoaddr _ _ _ _ _ srcTiedDef _ index_key_8bit _ _
    V_SWMMAC_BF16F32_16X16X64_BF16_w32_twoaddr _ _ _ _ _ _ _ index_key_16bit _ _ _ _
    V_SWMMAC_F16_16X16X128_BF8_BF8_w32_twoaddr _ _ _ _ _ index_key_32bit _ _
    V_WMMA_F32_16X16X128_F8F6F4_f4_f4_w32_threeaddr _ _ _ _ _ matrix_a_fmt matrix_b_fmt _ _
    V_WMMA_LD_SCALE16_PAIRED_B64 _ _ matrix_a_scale matrix_b_scale \
        matrix_a_scale_fmt matrix_b_scale_fmt matrix_a_reuse matrix_b_reuse
    V_DUAL_FMA_F32_e64_X_ADD_F32_e32_e96_gfx1250 vdstX vdstY src0X_modifiers src0X \
        vsrc1X_modifiers vsrc1X vsrc2X_modifiers vsrc2X \
        src0Y_modifiers src0Y vsrc1Y_modifiers vsrc1Y
    V_DUAL_ADD_F32_e32_X_FMA_F32_e64_e96_gfx1250 _ _ _ _ _ _ _ _ _ _ vsrc2Y_modifiers vsrc2Y
    V_DUAL_ADD_F32_e32_X_DOT2C_F32_BF16_e32_e96_gfx1250 _ _ _ _ _ _ _ _ _ _ src2Y
    V_DUAL_DOT2C_F32_BF16_e32_X_ADD_F32_e32_e96_gfx1250 _ _ _ _ _ _ src2X _ _ _ _
    V_DUAL_FMAAK_F32_X_FMAAK_F32_gfx11 _ _ _ _ immX _ _ imm
    S_ADDK_I32 sdst _ simm16
    S_ATC_PROBE_BUFFER_IMM sdata sbase offset
    S_BITSET0_B32 _ _ sdst_in
    SI_CS_CHAIN_TC_W32 _ callee fpdiff exec
    SI_INDIRECT_DST_V1 _ src idx _ val
    SI_SPILL_S1024_RESTORE data addr
    SI_BLOCK_SPILL_V1024_RESTORE _ _ _ _ mask
    G_SI_CALL dst _ _
    BUFFER_ATOMIC_ADD_ADDR64_RTN vdata vdata_in vaddr srsrc soffset _ cpol
    TBUFFER_LOAD_FORMAT_D16_XYZW_ADDR64 _ _ _ _ _ format _ swz
    CLUSTER_LOAD_ASYNC_TO_LDS_B128_SADDR _ saddr _ _ _
    DS_BVH_STACK_PUSH8_POP1_RTN_B32 _ _ addr_in data0 data1 _
    DS_DIRECT_LOAD _ waitvdst waitvsrc
    DS_READ2ST64_B32 _ _ offset0 offset1 gds
    EXP tgt _ _ _ src3 vm compr en
    IMAGE_BVH64_INTERSECT_RAY_nsa_gfx10 _ vaddr0 vaddr1 vaddr2 vaddr3 vaddr4 vaddr5 vaddr6 \
        vaddr7 vaddr8 vaddr9 vaddr10 vaddr11 _ a16
    IMAGE_GATHER4H_V2_V1 _ _ _ ssamp dmask unorm _ r128 tfe lwe da d16
    IMAGE_GATHER4H_V2_V1_gfx12 _ _ rsrc samp _ dim _ _ _ _ _ _ _
"""
# The same for main, where some of those opcodes have more operands.
_NEWER_NAME_EXAMPLES = """
    S_ATC_PROBE_BUFFER_IMM sdata sbase offset _
    GLOBAL_LOAD_LDS_DWORD _ _ _ IsAsync
"""
# The same for releases from LLVM 16 on, where the opcodes above are missing or have other operands.
_OLDER_NAME_EXAMPLES = """
    V_ADD_I16_e64 _ _ _ _ _ _ op_sel
    V_FMA_F32_e64 _ _ _ _ _ src2_modifiers _ _ _
    V_CVT_F32_BF8_OP_SEL_e64 _ _ byte_sel
    V_INTERP_P10_F32_inreg _ _ _ _ _ _ _ _ waitexp
    V_SWMMAC_F32_16X16X32_BF8_BF8_w32_twoaddr _ _ _ _ _ index_key_16bit
    V_DUAL_FMAC_F32_e32_X_FMAC_F32_e32 vdstX vdstY src0X vsrc1X src2X src0Y vsrc1Y src2Y
    V_DUAL_FMAC_F32_e32_X_FMAC_F32_e32_gfx11 vdstX vdstY src0X vsrc1X src2X src0Y vsrc1Y src2Y
    V_DUAL_FMAAK_F32_X_FMAAK_F32 _ _ _ _ immX _ _ _
    S_SETREG_IMM32_B32 imm _
    SI_TCRETURN _ callee fpdiff
    DS_BVH_STACK_RTN_B32 _ _ addr_in data0 data1 _
    LDS_DIRECT_LOAD _ waitvdst
    SCRATCH_LOAD_LDS_DWORD_SADDR saddr _ _
    SCRATCH_LOAD_SBYTE_D16_HI_ST _ _ _ vdst_in
    IMAGE_BVH64_INTERSECT_RAY_nsa_gfx10 _ vaddr0 vaddr1 vaddr2 vaddr3 vaddr4 vaddr5 vaddr6 \
        vaddr7 vaddr8 vaddr9 vaddr10 vaddr11 _
    IMAGE_BVH64_INTERSECT_RAY_a16_sa_gfx10 _ _ _ a16
    IMAGE_GET_RESINFO_V1_V1_gfx10 _ _ _ _ dim _ _ _ _ _ _
"""

# A type, then an opcode and the position of an operand that has it. Where a release does not tell
# two of these types apart, the first is the name.
_TYPE_EXAMPLES = """
    REG_IMM_INT32 S_MOV_B32 1
    REG_IMM_INT64 S_MOV_B64 1
    REG_IMM_FP32 V_ADD_F32_e64 2
    REG_IMM_FP64 V_ADD_F64_e64 2
    REG_IMM_FP16 V_ADD_F16_e64 2
    REG_IMM_INT16 V_MAD_I16_e64 3
    REG_IMM_BF16 V_COS_BF16_e32 1
    REG_IMM_V2FP16 V_PK_ADD_F16 2
    REG_IMM_V2INT16 V_PK_MAD_I16 2
    REG_IMM_V2BF16 V_PK_FMA_BF16 2
    REG_IMM_V2INT32 V_PK_MOV_B32 2
    REG_IMM_V2FP32 V_PK_ADD_F32 2
    REG_IMM_V2FP16_SPLAT V_PK_FMAC_F16_e32 1
    REG_IMM_NOINLINE_V2FP16 V_CVT_PK_BF8_F16_gfx1250_e64 2
    REG_INLINE_C_INT32 V_READLANE_B32 2
    REG_INLINE_C_INT64 S_CBRANCH_G_FORK 0
    REG_INLINE_C_FP32 V_ADD_F32_sdwa 2
    REG_INLINE_C_FP64 V_ADD_F64_e64_dpp 5
    REG_INLINE_C_FP16 V_ADD_F16_sdwa 2
    REG_INLINE_C_INT16 V_ADD_U16_sdwa 2
    REG_INLINE_C_BF16 V_DOT2_BF16_BF16_e64_dpp 7
    REG_INLINE_C_V2FP16 V_DOT2C_F32_F16_e64_dpp 5
    REG_INLINE_C_V2BF16 V_DOT2C_F32_BF16_e64_dpp 5
    REG_INLINE_AC_FP32 V_MFMA_F32_4X4X1F32_e64 3
    REG_INLINE_AC_INT32 V_MFMA_I32_4X4X4I8_e64 3
    REG_INLINE_AC_FP64 V_MFMA_F64_16X16X4F64_e64 3
    INLINE_SPLIT_BARRIER_INT32 S_BARRIER_JOIN_IMM 0
    INLINE_C_AV64_PSEUDO AV_MOV_B64_IMM_PSEUDO 1
    KIMM32 S_FMAAK_F32 3
    KIMM16 V_FMAAK_F16 3
    KIMM64 V_FMAAK_F64 3
    INPUT_MODS V_ADD_F32_e64 1
    SDWA_VOPC_DST V_CMP_GT_F32_sdwa 0
"""
# The last two are new on main, and are named after their neighbours.
_NEWER_TYPE_EXAMPLES = """
    REG_IMM_NOINLINE_V2FP16 V_CVT_PK_BF8_F16_e32 1
    REG_IMM_V2INT64 V_PK_ADD_NC_U64 2
    REG_IMM_V2FP64 V_PK_ADD_F64 2
"""
# The first two are the DEFERRED types of older releases, which differ only in how they are decoded.
_OLDER_TYPE_EXAMPLES = """
    REG_IMM_FP32 V_FMAAK_F32 1
    REG_IMM_FP16 V_FMAAK_F16 1
    REG_IMM_BF16 V_DOT2_BF16_BF16_e64 6
    REG_IMM_V2BF16 V_DOT2_BF16_BF16_e64 2
    REG_INLINE_C_V2BF16 V_DOT2_BF16_BF16_e64_dpp 5
    REG_INLINE_C_FP64 V_MFMA_F64_16X16X4F64_mac_vgprcd_e64 3
    KIMM32 V_FMAAK_F32 3
"""


def operand_names(opcodes: list[Any]) -> dict[int, str]:
    operands = {opcode["name"]: opcode["operands"] for opcode in opcodes}
    # PHI has no named operands, so its number is the one that stands for none.
    unnamed = operands["PHI"][0][0]
    names: dict[int, str] = {}
    for opcode, *labels in _rows(_NAME_EXAMPLES + _NEWER_NAME_EXAMPLES + _OLDER_NAME_EXAMPLES):
        if len(operands.get(opcode, ())) == len(labels):
            for (number, *_), label in zip(operands[opcode], labels, strict=True):
                if label != "_" and number != unnamed:
                    names.setdefault(number, label)
    return names


def operand_type_names(opcodes: list[Any]) -> dict[int, str]:
    operands = {opcode["name"]: opcode["operands"] for opcode in opcodes}
    names = dict(enumerate(_COMMON_TYPES))
    for name, opcode, position in _rows(
        _TYPE_EXAMPLES + _NEWER_TYPE_EXAMPLES + _OLDER_TYPE_EXAMPLES
    ):
        if int(position) < len(operands.get(opcode, ())):
            names.setdefault(operands[opcode][int(position)][1], name)
    return names


def _rows(text: str) -> list[list[str]]:
    return [line.split() for line in text.splitlines() if line.strip()]
