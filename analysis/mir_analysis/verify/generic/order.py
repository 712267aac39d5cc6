"""The order of the rules for a generic instruction."""

from collections.abc import Iterable

from mir_analysis.problems import Problem
from mir_analysis.verify.checked import CheckedInstr
from mir_analysis.verify.generic import common
from mir_analysis.verify.generic.relations import check_relations
from mir_analysis.verify.generic.signatures import check_signature

_GENERIC_RULES = (
    common.check_stage,
    common.check_operands,
    common.check_type_indices,
    check_signature,
    check_relations,
)


def check_generic(mi: CheckedInstr) -> Iterable[Problem]:
    """Each rule counts on those before it."""
    for rule in _GENERIC_RULES if common.is_generic(mi) else ():
        if problems := list(rule(mi)):
            return problems
    return ()
