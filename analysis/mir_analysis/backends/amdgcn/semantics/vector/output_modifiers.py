"""What `omod` and `clamp` do to a result."""

import re

import numpy as np

from mir_analysis.backends.amdgcn.semantics.vector.instruction import VectorInstr
from mir_analysis.backends.amdgcn.semantics.vector.integer_operations import saturating
from mir_analysis.execution.numbers import NumberType
from mir_analysis.execution.operation import Operation, operation
from mir_analysis.execution.places import ValueReader
from mir_analysis.execution.stops import NotModelled
from mir_analysis.execution.values import Value
from mir_analysis.execution.wave import Wave

_OMOD_FACTORS = {1: 2.0, 2: 4.0, 3: 0.5}
_SATURATES = re.compile(
    r"V_(PK_)?((ADDC?|SUBB?(REV)?|MAD)(_CO|_NC)?_[UI]\d|M?SAD_|DOT\dC?_[UI]32|MUL_[UI]32_[UI]24)"
)
#: Some CPUs apply omod to these opcodes even where the mode keeps denormals.
_IGNORES_DENORMAL_MODE = re.compile(r"V_(RCP|RSQ|SQRT|EXP|LOG|SIN|COS|CUBE)\w*_F32")
#: The results of these opcodes are in range already.
_IGNORES_CLAMP = re.compile(r"V_(PK_)?(MIN|MAX|MED3|CMP_|CVT_[UI]\d+_F)")


def with_integer_clamp(vector: VectorInstr, base: Operation) -> Operation:
    if base.result.is_float or not vector.field("clamp") or _IGNORES_CLAMP.match(vector.base):
        return base
    if not _SATURATES.match(vector.base) or vector.generation < 8:
        raise NotModelled("clamp is not modelled for this opcode")
    return saturating(base)


def with_float_modifiers(
    vector: VectorInstr, kind: NumberType, compute: ValueReader
) -> ValueReader:
    if omod := vector.field("omod"):
        if not kind.is_float or omod not in _OMOD_FACTORS:
            raise NotModelled(f"omod {omod} is not modelled for this opcode")
        compute = _scaled(compute, kind, _OMOD_FACTORS[omod], vector)
    return _clamped(compute, kind) if kind.is_float and vector.field("clamp") else compute


def _scaled(
    compute: ValueReader, kind: NumberType, factor: float, vector: VectorInstr
) -> ValueReader:
    # Adding zero turns -0 into +0, as the hardware does.
    scale = operation(f"{kind.name} -> {kind.name}", lambda x: x * factor + 0.0)
    generation, may_scale = vector.generation, _IGNORES_DENORMAL_MODE.match(vector.base)

    def scaled(wave: Wave) -> Value:
        mode = wave.mode
        flushes = mode.flushes_f32_outputs if kind.width == 32 else mode.flushes_other_outputs
        if flushes and (generation >= 12 or not mode.is_ieee):
            return scale(mode, [compute(wave)])
        if generation >= 11 or (may_scale and not mode.is_ieee):
            raise NotModelled("omod is modelled only with denormals flushed and IEEE mode off")
        # The hardware ignores omod in IEEE mode, and where it keeps denormal results.
        # LLVM 22 relies on both in SIFoldOperands.
        return compute(wave)

    return scaled


def _clamped(compute: ValueReader, kind: NumberType) -> ValueReader:
    signature = f"{kind.name} -> {kind.name}"
    zero, one = kind.dtype(0), kind.dtype(1)
    nan_to_zero = operation(signature, lambda x: np.where(x > zero, np.minimum(x, one), zero))
    nan_kept = operation(signature, lambda x: np.where(x <= zero, zero, np.minimum(x, one)))

    def clamped(wave: Wave) -> Value:
        clamp = nan_to_zero if wave.mode.clamps_nan_to_zero else nan_kept
        return clamp(wave.mode, [compute(wave)])

    return clamped
