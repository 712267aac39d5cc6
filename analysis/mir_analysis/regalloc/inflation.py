"""The registers beyond its own class that a part of a split value may take.

It may wait anywhere in its largest legal superclass, and stay there for an instruction that
accepts that class.
"""

from mir_analysis.regalloc.intervals import VirtReg
from mir_analysis.regalloc.program import NumberedFunction
from mir_analysis.regalloc.units import Order
from mir_analysis.target.records import RegisterClass


def order_at(program: NumberedFunction, value: VirtReg, uses: list[int]) -> Order:
    env, superclass = program.env, class_at(program, value, uses)
    first = env.allocation_order(value.register_class)
    if superclass is value.register_class:
        return first
    wider = env.allocation_order(superclass)
    others = (tier & ~first.starts for tier in wider.tiers)
    return Order((*first.tiers, *filter(None, others)), first.starts | wider.starts)


def class_at(program: NumberedFunction, value: VirtReg, uses: list[int]) -> RegisterClass:
    env, own = program.env, value.register_class
    superclass = env.target.largest_legal_superclass(own)
    bundles = (program.points[point].members for point in uses)
    is_accepted = superclass is not own and all(
        len(bundle) == 1 and env.accepts_superclass(bundle[0], value.name) for bundle in bundles
    )
    return superclass if is_accepted else own
