"""Ways of addressing memory that only some CPUs have."""

from collections.abc import Iterator

from mir_analysis.backends.amdgcn.encoding import DS, FLAT, SMRD, can_scale_offset
from mir_analysis.backends.amdgcn.verify.reading import cpu, has, lacks, named, number
from mir_analysis.problems import Code, Edit, Fix, Problem
from mir_analysis.verify.checked import CheckedInstr

ADDRESSING = Code(
    "addressing-mode",
    "This CPU or instruction cannot address memory in this way.",
    "bb.0:\n  $vgpr0 = FLAT_LOAD_DWORD undef $vgpr0_vgpr1, 4, 0,"
    " implicit $exec, implicit $flat_scr\n",
    flags="-mtriple=amdgcn-amd-amdhsa -mcpu=gfx803",
)

# A kind of instruction, an operand that must be 0 without a feature, and what that feature gives.
_OPTIONAL = (
    (FLAT, "offset", "flat-inst-offsets", "offsets in flat instructions"),
    (DS, "gds", "gds", "global data share"),
)
_SCALE_OFFSET = 1 << 11


def check_memory(mi: CheckedInstr) -> Iterator[Problem]:
    opcode = mi.opcode
    for kind, name, feature, what in _OPTIONAL:
        operand = mi.named(name) if opcode.ts_flags & kind else None
        if operand and number(operand) and lacks(mi, feature):
            message = f"`{name}` must be 0: {cpu(mi)} has no {what}"
            title = "Change to `0` (accesses other memory)"
            fix = Fix(title, (Edit(operand.span, "0"),), is_last_resort=True)
            yield ADDRESSING.at(operand.span, message, fixes=[fix])

    if opcode.ts_flags & SMRD and opcode.may_store and has(mi, "volcanic-islands"):
        for offset in named(mi, "soffset"):
            if offset.name != "$m0":
                message = f"on {cpu(mi)}, `soffset` of a scalar store must be `$m0`"
                title = "Change to `$m0` (right only if it holds the offset)"
                fix = Fix(title, (Edit(offset.span, "$m0"),), is_last_resort=True)
                yield ADDRESSING.at(offset.span, message, fixes=[fix])

    policy = mi.named("cpol")
    if policy and number(policy) & _SCALE_OFFSET:
        asked = f"`cpol` has the bit {_SCALE_OFFSET}, which scales the offset"
        if lacks(mi, "gfx1250-insts"):
            yield ADDRESSING.at(policy.span, f"{asked}, but {cpu(mi)} cannot do that")
        elif not can_scale_offset(opcode):
            yield ADDRESSING.at(policy.span, f"{asked}, but `{opcode.name}` cannot do that")
