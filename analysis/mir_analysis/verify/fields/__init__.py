"""What the values in a function's YAML fields refer to. Their shapes are checked in `ir/`."""

from mir_analysis.verify.fields import calls, frame, registers
from mir_analysis.verify.fields.constants import check_constants
from mir_analysis.verify.fields.function_info import check_function_info
from mir_analysis.verify.fields.metadata import check_machine_metadata
from mir_analysis.verify.fields.releases import check_keys_of_release
from mir_analysis.verify.rules import Rules, Stage

RULES = Rules(
    parser=Stage(
        header=[
            registers.check_register_lists,
            registers.check_hints,
            registers.check_register_flags,
            frame.check_frame,
            frame.check_stack_objects,
            calls.check_call_fields,
            check_constants,
            check_machine_metadata,
            check_function_info,
            check_keys_of_release,
        ],
        function=[
            registers.check_classes_given,
            frame.check_block_references,
            calls.check_call_positions,
        ],
    )
)
