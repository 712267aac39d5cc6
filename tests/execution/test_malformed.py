"""Code is run unverified, so a malformed instruction must be refused in plain words."""

import pytest

from running import execute

INTRINSIC = "G_INTRINSIC intrinsic(@llvm.amdgcn"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"%0:_(s1), %1:_(s64) = {INTRINSIC}.else), -1", "reads no lane mask"),
        (f"%0:sgpr(s32) = {INTRINSIC}.sffbh)", "it has no input"),
        (f"%0:_(<16 x s32>) = {INTRINSIC}.mfma.f32.16x16x0f16), 0, 0, 0, 0, 0, 0", "not modelled"),
        ("%0:vreg_64 = REG_SEQUENCE $vgpr0, $vgpr0, %subreg.sub0", "not pairs"),
        ("%0:vgpr(s32) = G_AMDGPU_ATOMIC_CMPXCHG 1, $vgpr0", "a pointer and data"),
        ("%0:vgpr(s64), %1:vcc(s99999999) = G_AMDGPU_MAD_U64_U32 1, 2, 3", "1 to 65,536 bits"),
        ("SI_END_CF implicit-def $exec, implicit $exec", "it has 0 operands"),
    ],
)
def test_the_message_says_what_is_wrong(line, words):
    ending = execute(f"bb.0:\n  {line}\n", seed=0).ending
    assert ending.status == "unsupported"
    assert words in ending.message
