"""Blocks and the ways between them, and the liveness of physical registers."""

from mir_analysis.verify.control import live_ins, phis
from mir_analysis.verify.control.call_frames import check_call_frames
from mir_analysis.verify.control.convergence import check_convergence
from mir_analysis.verify.control.order import check_order
from mir_analysis.verify.control.physical import check_physical_reads
from mir_analysis.verify.control.protector import check_stack_protector
from mir_analysis.verify.control.successors import check_successors
from mir_analysis.verify.rules import Rules, Stage

RULES = Rules(
    verifier=Stage(
        instruction=[phis.check_phi_operands, live_ins.check_renamable],
        block=[
            check_order,
            check_successors,
            phis.check_phi_inputs,
            live_ins.check_live_ins,
            check_physical_reads,
        ],
        function=[phis.check_tracking, check_call_frames, check_convergence],
        header=[check_stack_protector],
    )
)
