import pytest

from mir_analysis.snapshot import Document
from support import wrap


@pytest.mark.parametrize(
    ("code", "cpu", "wave_size"),
    [
        ("$vgpr0 = V_MOV_B32_e32 0, implicit $exec", "", 64),
        ("$vgpr0 = IMAGE_SAMPLE_V1_V2 $vgpr0_vgpr1", "", 64),
        ("$exec_lo = S_MOV_B32 0\n  $exec_hi = S_MOV_B32 0", "", 64),
        ('INLINEASM &"", 1, 12, implicit-def $vcc_lo\n  S_ENDPGM 0', "", 64),
        ("$exec_lo = S_OR_B32 $exec_lo, $sgpr0, implicit-def $scc", "gfx1030", 32),
        ("V_CMPX_EQ_U32_nosdst_e64 0, $vgpr0\n  $sgpr0_sgpr1 = S_MOV_B64 $exec", "gfx1030", 64),
        ("S_DELAY_ALU 1", "gfx1100", 32),
        ("S_DELAY_ALU 1\n  S_WAIT_KMCNT 0", "gfx1200", 32),
        ("$agpr0 = COPY $vgpr0", "gfx908", 64),
        ("%0:areg_64_align2 = IMPLICIT_DEF", "gfx90a", 64),
        ("%0:vreg_64_align2 = V_MOV_B64_e32 0", "gfx942", 64),
        ("%0:vreg_64_align2 = COPY $vgpr0_vgpr1, implicit $exec_lo", "gfx1250", 32),
    ],
)
def test_the_oldest_cpu_that_fits_is_taken(code, cpu, wave_size):
    target = Document(wrap(f"bb.0:\n  {code}", flags=None)).units[0].context.target
    assert target.spec.cpu == cpu
    assert target.has_feature(f"wavefrontsize{wave_size}")
