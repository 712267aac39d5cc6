"""Of the four opcodes that call an intrinsic, its attributes allow only one."""

from mir_analysis.problems import Code, Problem, change_to
from mir_analysis.releases.syntax import VerifierRule
from mir_analysis.syntax.nodes import Kind
from mir_analysis.verify.checked import CheckedInstr
from mir_analysis.verify.generic.values import GENERIC_OPERAND, TypedValue

WRONG_OPCODE = Code(
    "intrinsic-opcode",
    "The form of `G_INTRINSIC` does not match the intrinsic's side effects or convergence.",
    "bb.0:\n  G_INTRINSIC intrinsic(@llvm.amdgcn.s.barrier)\n",
)


def call(mi: CheckedInstr, _: list[TypedValue]) -> Problem | None:
    callee = next((operand for operand in mi.explicit if not operand.flags.is_def), None)
    if callee is None or callee.kind is not Kind.INTRINSIC:
        message = f"the first input of `{mi.opcode.name}` must be an `intrinsic(@llvm...)`"
        return GENERIC_OPERAND.at(callee.span if callee else mi.span, message)
    intrinsic = mi.target.intrinsic(callee.node.word("INTRINSIC_NAME")[1:].strip('"'))
    if intrinsic is None:
        return None
    has_effects = intrinsic.reads_memory or intrinsic.writes_memory
    has_forms = VerifierRule.CONVERGENT_INTRINSICS.holds_in(mi.release)
    form = "G_INTRINSIC_CONVERGENT" if intrinsic.is_convergent and has_forms else "G_INTRINSIC"
    right = f"{form}_W_SIDE_EFFECTS" if has_effects else form
    if mi.opcode.name == right:
        return None
    message = (
        f"`{intrinsic.name}` {'may access' if has_effects else 'accesses no'} memory and is "
        f"{'' if intrinsic.is_convergent else 'not '}convergent, so it needs `{right}`"
    )
    fix = change_to(mi.span, right)
    return WRONG_OPCODE.at(mi.span, message, fixes=[fix])
