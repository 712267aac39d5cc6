"""The sizes of an image instruction's result and address."""

from collections.abc import Iterator
from itertools import chain, islice

from mir_analysis.backends.amdgcn.encoding import GATHER4, IMAGE, VSAMPLE, generation
from mir_analysis.backends.amdgcn.images import DIMENSIONS, address_words
from mir_analysis.backends.amdgcn.verify.reading import has, knows_cpu, lacks, named, number
from mir_analysis.problems import Code, Edit, Fix, Note, Problem
from mir_analysis.verify.checked import CheckedInstr, CheckedOperand
from mir_analysis.words import counted

WRONG_IMAGE = Code(
    "image-operands",
    "An image instruction lacks its memory operand, or its result or address has the wrong size.",
    "bb.0:\n  $vgpr0 = IMAGE_LOAD_V1_V1 undef $vgpr0,"
    " undef $sgpr0_sgpr1_sgpr2_sgpr3_sgpr4_sgpr5_sgpr6_sgpr7, 3, 0, 0, 0, 0, 0, 0, 0,"
    " implicit $exec :: (load (s64))\n",
    flags="-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900",
)

# No tuple has from 13 to 15 registers.
_LARGEST_EXACT, _PADDED = 12, 16
_RESOURCE_SPACE = 8


def check_image(mi: CheckedInstr) -> Iterator[Problem]:
    opcode = mi.opcode
    if not opcode.ts_flags & IMAGE:
        return
    if (opcode.may_load or opcode.may_store) and not mi.instruction.layout.memory:
        example = f":: ({_access(mi)}, addrspace {_RESOURCE_SPACE})"
        message = f"an image instruction needs a memory operand, such as `{example}`"
        end = mi.instruction.layout.end
        fix = Fix(f"Add `{example}`", (Edit(mi.columns(end, end), f" {example}"),))
        yield WRONG_IMAGE.at(mi.span, message, fixes=[fix])
    else:
        yield from islice(chain(_result(mi), _address(mi)), 1)


def _access(mi: CheckedInstr) -> str:
    """The kind and size of the access. An atomic's `dmask` does not count channels."""
    mask = mi.named("dmask")
    if "_ATOMIC_" in mi.opcode.name:
        return "volatile load store unknown-size"
    verb = "store" if mi.opcode.may_store else "load"
    channels = _channels(mi, mask) if mask else 0
    if not channels:
        return f"{verb} unknown-size"
    return f"{verb} (s{channels * (16 if number(mi.named('d16')) else 32)})"


def _channels(mi: CheckedInstr, mask: CheckedOperand) -> int:
    return 4 if mi.opcode.ts_flags & GATHER4 else (number(mask) % (1 << 64)).bit_count()


def _result(mi: CheckedInstr) -> Iterator[Problem]:
    mask, data = mi.named("dmask"), mi.named("vdata")
    if mi.opcode.may_store or mask is None or data is None:
        return
    is_gather = mi.opcode.ts_flags & GATHER4
    needed = _channels(mi, mask)
    causes = ["a gather" if is_gather else f"`dmask` {mask.value}"]
    if number(mi.named("d16")) and not has(mi, "unpacked-d16-vmem"):
        needed = (needed + 1) // 2
        causes.append("`d16`")
    if status := [each.label for each in named(mi, "tfe", "lwe") if number(each)]:
        needed += 1
        causes.append(status[0])
    if needed > _words(data):
        yield WRONG_IMAGE.at(
            data.span,
            f"{' with '.join(causes)} returns {needed} registers, but `vdata` holds {_words(data)}",
            notes=[] if is_gather else [Note(mask.span, "`dmask` has one bit for each channel")],
        )


def _address(mi: CheckedInstr) -> Iterator[Problem]:
    dim = mi.named("dim")
    if dim is None or not dim.is_immediate:
        return
    # LLVM looks the dimension up by its low byte.
    if number(dim) % 256 >= len(DIMENSIONS):
        yield WRONG_IMAGE.at(dim.span, f"`dim` must be from 0 to {len(DIMENSIONS) - 1}")
        return
    parts = [op for op in mi.explicit if op.label.startswith("`vaddr")]
    if not parts or not knows_cpu(mi):
        return
    dimension = DIMENSIONS[number(dim) % 256]
    flag = "r128" if has(mi, "r128-a16") else "a16" if has(mi, "a16") else None
    is_a16 = flag is not None and number(mi.named(flag)) != 0
    needed = address_words(mi.target, mi.opcode, dimension, is_a16)
    if len(parts) == 1:
        given, needed = _words(parts[0]), _PADDED if needed > _LARGEST_EXACT else needed
    elif lacks(mi, "partial-nsa-encoding") or needed <= _most_parts(mi):
        given = len(parts)
    else:
        given = len(parts) - 1 + _words(parts[-1])
    if given != needed:
        yield WRONG_IMAGE.at(
            parts[0].span,
            f"the address of a {dimension.name} image{' with `a16`' if is_a16 else ''} takes"
            f" {counted(needed, 'register')} here, but `{mi.opcode.name}` has {given}",
            notes=[Note(dim.span, f"`dim` {dim.value} is {dimension.name}")],
        )


def _most_parts(mi: CheckedInstr) -> int:
    """Beyond this many words, the last address operand is a tuple with all the rest."""
    return 4 if mi.opcode.ts_flags & VSAMPLE and generation(mi.target) >= 12 else 5


def _words(operand: CheckedOperand) -> int:
    needed = operand.expected.register_class if operand.expected else None
    return needed.size_bits // 32 if needed else 0
