"""Which rules there are. A backend's own are in `targets/`, in a module or package of its name."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from itertools import chain

from mir_analysis.verify import control, fields, generic, inline_asm, operands
from mir_analysis.verify.header_names import check_header_names, check_jump_tables
from mir_analysis.verify.indentation import check_indentation
from mir_analysis.verify.layout import check_layout, check_preamble
from mir_analysis.verify.names import check_names
from mir_analysis.verify.rules import Rules, Stage

_TEXT = Rules(
    parser=Stage(
        block=[check_layout, check_names],
        function=[check_indentation, check_preamble, check_jump_tables],
        header=[check_header_names],
    )
)


@cache
def rules_for(backend: str | None) -> Rules:
    families = [_TEXT, operands.RULES, generic.RULES, inline_asm.RULES, control.RULES, fields.RULES]
    module = f"mir_analysis.verify.targets.{backend}"
    if backend and backend.isidentifier() and find_spec(module):
        families.append(import_module(module).RULES)
    stages = zip(*families, strict=True)
    return Rules(*(Stage(*([*chain(*kind)] for kind in zip(*stage))) for stage in stages))
