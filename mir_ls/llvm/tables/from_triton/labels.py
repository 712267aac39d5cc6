"""Names for the operands and operand types that the examples in ../labels.py miss in LLVM 24."""

from collections.abc import Iterator
from contextlib import contextmanager
from unittest.mock import patch

from mir_ls.llvm.tables import labels

_NAME_EXAMPLES = """\
    S_ATC_PROBE_BUFFER_IMM sdata sbase offset _
    GLOBAL_LOAD_LDS_DWORD _ _ _ IsAsync
"""
# The library has no names for types. The last two are new, and are named after their neighbours.
_TYPE_EXAMPLES = """\
    REG_IMM_NOINLINE_V2FP16 V_CVT_PK_BF8_F16_e32 1
    REG_IMM_V2INT64 V_PK_ADD_NC_U64 2
    REG_IMM_V2FP64 V_PK_ADD_F64 2
"""


@contextmanager
def newer_examples() -> Iterator[None]:
    with patch.multiple(
        labels,
        _NAME_EXAMPLES=labels._NAME_EXAMPLES + _NAME_EXAMPLES,
        _TYPE_EXAMPLES=labels._TYPE_EXAMPLES + _TYPE_EXAMPLES,
    ):
        yield
