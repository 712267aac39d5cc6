"""Which rules there are. A backend adds its own."""

from itertools import chain

from mir_analysis.target.backend import backend_of
from mir_analysis.target.caches import target_cache
from mir_analysis.target.tables import Target
from mir_analysis.verify import control, fields, generic, inline_asm, literals, operands
from mir_analysis.verify.header_names import check_header_names
from mir_analysis.verify.indentation import check_indentation
from mir_analysis.verify.layout import check_layout, check_preamble, check_repeated_labels
from mir_analysis.verify.names import check_names
from mir_analysis.verify.rules import Rules, Stage

_TEXT = Rules(
    parser=Stage(
        block=[check_layout, check_names],
        function=[check_indentation, check_preamble, check_repeated_labels],
        header=[check_header_names],
    )
)


@target_cache(maxsize=64)
def rules_for(target: Target | None) -> Rules:
    families = [_TEXT, operands.RULES, generic.RULES, inline_asm.RULES, control.RULES]
    families += [fields.RULES, literals.RULES]
    if target and (own := backend_of(target).rules(target)):
        families.append(own)
    stages = zip(*families, strict=True)
    return Rules(*(Stage(*([*chain(*kind)] for kind in zip(*stage))) for stage in stages))
