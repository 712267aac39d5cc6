"""What llc asks of a body's numbers, types, memory operands and marks, on any target."""

from mir_analysis.verify.literals.addresses import check_addresses_taken
from mir_analysis.verify.literals.engine import check_literals
from mir_analysis.verify.rules import Rules, Stage

RULES = Rules(
    parser=Stage(block=[check_literals]), verifier=Stage(function=[check_addresses_taken])
)
