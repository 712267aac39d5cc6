import pytest
from slips import check_slip

from support import check_diagnostics, check_fix

SQRT = "$v8 = PseudoVFSQRT_V_M1_E32 undef $v8, undef $v9,"
AVERAGE = "$v8 = PseudoVAADD_VV_M1 undef $v8, undef $v9, undef $v9,"
RANGE, KIND = "operand-range", "operand-kind"

SLIPS = {
    "riscv64 -mattr=+v": [
        (RANGE, "$x1 = ADDI $x0, «2048¦-2048»"),
        (RANGE, "$x1 = LW $x2, «-2049¦target-flags(riscv-lo) @g»"),
        (RANGE, "$x1 = SRLI $x1, «64¦63»"),
        (RANGE, "$x2 = C_ADDI16SP $x2, «0¦-16»"),
        (RANGE, f"{SQRT} 0, «32¦-1», 5, 0"),
        (RANGE, f"{SQRT} 0, $noreg, «32¦5», 0"),
        (RANGE, f"{SQRT} 0, 1, 5, «4¦3»"),
        (RANGE, f"{SQRT} «5¦4», 1, 5, 0"),
        (RANGE, f"{AVERAGE} «4¦3», 1, 5, 0"),
        (KIND, "$x1 = ADDI $x0, «$x2¦2»"),
        (KIND, "$x1 = SLLI $x0, «@g¦2»"),
        ("dynamic-rounding", f"{SQRT} ⟦7⟧, 1, 5, 0«¦, implicit $frm»"),
    ],
    "riscv32": [(RANGE, "$x1 = SRLI $x1, «32¦31»")],
    "x86_64": [
        (RANGE, "$rax = LEA64r $rdi, «3¦4», $rsi, 0, $noreg"),
        (RANGE, "$eax = MOV32rm $rdi, ⟦3⟧, «$rsi¦$noreg», 0, $noreg"),
        (RANGE, "MOV32mr $rdi, 1, $noreg, «2147483648¦18446744073709551615», $noreg, $eax"),
    ],
    "aarch64": [
        (RANGE, "$x0 = LDRXui $x1, «4096¦4095»"),
        (RANGE, "STURWi $w0, $x1, «-257¦-256»"),
        (RANGE, "$sp = STPXpre $x0, $x1, $sp, «64¦-64»"),
    ],
    "thumbv7": [
        (RANGE, "$r0 = t2LDRi12 $r1, «-4¦4», 14, $noreg"),
        (RANGE, "$r0, $r1 = t2LDRDi8 $r2, «6¦8», 14, $noreg"),
        ("register-class", "tPUSH 14, $noreg, «$r8¦$lr», implicit-def $sp, implicit $sp"),
    ],
    "thumbv5": [("register-class", "$r0 = tMOVr «$r1¦$r8», 14, $noreg")],
    "mips64": [
        (RANGE, "$v0 = EXT $v1, «32¦31», 1"),
        (RANGE, "$v0 = EXT $v1, 30, «3¦2»"),
        (RANGE, "$v0_64 = DEXTM $v1_64, 0, «32¦33»"),
    ],
    "s390x": [(KIND, "$r2l = L $r2d, «$r3d¦0», $noreg"), (KIND, "$r2l = L $r2d, 0, «0¦$noreg»")],
}


@pytest.mark.parametrize(
    ("target", "code", "body"), [(t, *slip) for t, slips in SLIPS.items() for slip in slips]
)
def test_slip(llc, target, code, body):
    check_slip(llc, code, body, flags=f"-mtriple={target}")


def test_a_message_gives_the_values():
    check_diagnostics(
        """
        bb.0:
          $x8 = C_LW $x8, 2
          ;               ^ error: must be a multiple of 4 from 0 to 124, not 2
          $x8 = C_LUI 0
          ;           ^ error: must be from 1 to 31 or from 1048544 to 1048575, not 0
        """,
        flags="-mtriple=riscv64",
        header="",
    )


def test_dynamic_rounding_is_given_its_register():
    before, options = f"bb.0:\n  {SQRT} 7, 1, 5, 0", {"flags": "-mtriple=riscv64 -mattr=+v"}
    check_fix(before, "Add `implicit $frm`", before + ", implicit $frm", **options)


def test_any_offset_from_a_stack_object_will_do(llc):
    body, header = "$x0 = LDRXui «$sp¦%stack.0», ⟦-1⟧", "stack: [{ id: 0, size: 8 }]"
    check_slip(llc, RANGE, body, header=header, flags="-mtriple=aarch64")


@pytest.mark.parametrize("cpu", ["cyclone", "apple-latest", "apple-m1", "cobalt-100"])
def test_an_alias_of_a_cpu_is_known(cpu):
    check_diagnostics("bb.0:\n  RET_ReallyLR", flags=f"-mtriple=aarch64 -mcpu={cpu}")
