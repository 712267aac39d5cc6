"""Generic instructions' type rules, the copy-like pseudo-instructions, and memory operands."""

from collections.abc import Iterable

from mir_analysis.problems import Problem
from mir_analysis.verify.generic import common
from mir_analysis.verify.generic.copies import check_copies
from mir_analysis.verify.generic.marks import check_marks, check_repeated_numbers
from mir_analysis.verify.generic.memory import check_bundle_effects, check_effects
from mir_analysis.verify.generic.relations import check_relations
from mir_analysis.verify.generic.signatures import check_signature
from mir_analysis.verify.generic.statepoints import check_statepoint
from mir_analysis.verify.generic.unspillable import check_unspillable
from mir_analysis.verify.rules import Rules, Stage
from mir_analysis.verify.site import Site

_GENERIC_RULES = (
    common.check_stage,
    common.check_operands,
    common.check_type_indices,
    check_signature,
    check_relations,
)


def _check_generic(site: Site) -> Iterable[Problem]:
    """Each rule counts on those before it."""
    for rule in _GENERIC_RULES if common.is_generic(site) else ():
        if problems := list(rule(site)):
            return problems
    return ()


RULES = Rules(
    verifier=Stage(
        instruction=[check_marks, check_effects, _check_generic, check_copies, check_statepoint],
        function=[check_bundle_effects, check_repeated_numbers, check_unspillable],
    )
)
