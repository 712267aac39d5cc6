"""What llc asks of a body's numbers, types, memory operands and marks, on any target."""

from mir_analysis.verify.literals.engine import check_literals
from mir_analysis.verify.literals.tracking import (
    check_addresses_taken,
    check_meta_number,
    check_unique_numbers,
)
from mir_analysis.verify.rules import Rules, Stage

RULES = Rules(
    parser=Stage(block=[check_literals]),
    verifier=Stage(
        instruction=[check_meta_number], function=[check_unique_numbers, check_addresses_taken]
    ),
)
