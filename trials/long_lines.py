"""A short piece repeated to fill a line, in each place of a file. Quadratic work takes minutes."""

import signal
import time
from collections.abc import Iterator
from itertools import product

from benchmarks.figures import Figure
from trials.features import exercise

_CHARACTERS = 60_000
_SECONDS = 10

_RUN = "# RUN: llc -mtriple=amdgcn -mcpu=gfx90a "
_BODY = "---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    "
_USE = f"{_BODY}S_NOP 0, implicit $m0 :: (load (s32) from %ir.p)\n    S_NOP @g, !0\n"
_DUMP = "# Machine code for function f: IsSSA\n"
_END = "\n# End machine code for function f.\n"

#: `‸` is where the long text goes.
PLACES = (
    "‸",
    f"{_RUN}‸\n{_USE}",
    f"{_RUN}-mattr=‸ %s | FileCheck %s\n{_USE}",
    f"{_RUN}%s -o - | FileCheck %s ‸\n{_USE}",
    f"# RUN: ‸\n{_USE}",
    f"{_RUN}\n# ‸\n{_USE}",
    f"{_RUN}\n--- |\n  ‸\n...\n{_USE}",
    f"{_RUN}\n--- |\n  define void @f(‸) {{\n    ret void\n  }}\n...\n{_USE}",
    f"{_RUN}\n--- |\n  define void @f() ‸ {{\n    ret void\n  }}\n...\n{_USE}",
    f"{_RUN}\n--- |\n  define void @f() {{\n    %p = ‸\n  }}\n...\n{_USE}",
    f"{_RUN}\n--- |\n  define void @f() {{\n    ‸\n  }}\n...\n{_USE}",
    f"{_RUN}\n--- |\n  @g = ‸\n  !0 = ‸\n  define void @f() {{\n  }}\n...\n{_USE}",
    f"{_RUN}\n---\nname: ‸\nbody: |\n  bb.0:\n",
    f"{_RUN}\n{_USE}‸\n",
    f"{_RUN}\n{_USE}registers: ‸\n",
    f"{_RUN}\n{_USE}registers:\n  - {{ id: 0, class: ‸ }}\n",
    f"{_RUN}\n{_USE}machineFunctionInfo:\n  scratchRSrcReg: '‸'\n",
    f"{_RUN}\n{_USE}constants:\n  - id: 0\n    value: ‸\n",
    f"{_RUN}\n{_BODY}‸\n",
    f"{_BODY}‸\n",
    f"{_RUN}\n{_BODY}; ‸\n",
    f"{_RUN}\n{_BODY}liveins: ‸\n",
    f"{_RUN}\n{_BODY}%0:vgpr_32 = COPY ‸\n",
    f"{_RUN}\n{_BODY}%0:_(‸) = G_IMPLICIT_DEF\n",
    f"{_RUN}\n{_BODY}S_NOP 0 :: (‸)\n",
    f'{_RUN}\n{_BODY}INLINEASM &"‸", 1 /* ‸ */\n',
    f"{_DUMP}‸\nbb.0:\n  S_ENDPGM 0{_END}",
    f"{_DUMP}Frame Objects:\n  fi#0: ‸\nFunction Live Ins: ‸\nbb.0 (‸):\n  S_ENDPGM 0{_END}",
    f"{_DUMP}bb.0:\n  %0:vgpr_32 = COPY ‸{_END}",
    f"{_DUMP}bb.0:{_END}*** Bad machine code: ‸ ***\n- function: f\n- instruction: ‸\n",
)
PIECES = (
    *" \ta0é%$@!.,:;=()<>[{\"'`#&*|\\-/",
    *(
        "a ",
        "a.",
        "a:",
        "a: ",
        "a=",
        "a, ",
        "a_",
        "0.",
        "- ",
        "/*",
        "/* ",
        "<a ",
        "(a",
        '"a',
        '\\"',
    ),
    *(
        "%0, ",
        "%a = ",
        "@a ",
        "!0, ",
        "$vgpr0, ",
        "RUN: ",
        "llc ",
        "not ",
        "-a ",
        "call ",
        "undef ",
    ),
)


class _TooSlow(BaseException):
    """Not an `Exception`, which mir-ls might catch."""


def long_lines(faults: list[str]) -> Iterator[Figure]:
    signal.signal(signal.SIGVTALRM, _give_up)
    slowest, before = 0.0, len(faults)
    for place, piece in product(PLACES, PIECES):
        start = time.process_time()
        signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS)
        try:
            exercise(place.replace("‸", piece * (_CHARACTERS // len(piece))))
        except (Exception, _TooSlow) as error:
            faults.append(f"{type(error).__name__}: {piece!r} in {place!r}")
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        slowest = max(slowest, time.process_time() - start)
    detail = f"of {len(PLACES) * len(PIECES)}; the slowest took {slowest:.1f} s"
    yield Figure(
        f"lines of {_CHARACTERS:,} that raise or take over {_SECONDS} s",
        len(faults) - before,
        0,
        detail,
    )


def _give_up(*_: object) -> None:
    raise _TooSlow
