"""Tests as one text with a slip in it: `«wrong¦right»`.

With `wrong` there is one error, on that text, and llc refuses the file. With `right` there is
none, and llc loads it. Where the error is on other text, that is marked `⟦so⟧`.
"""

import re

from mir_analysis.ide.diagnostics import diagnostics
from mir_analysis.snapshot import Document
from support import run_llc, wrap

IR = """
@g = global i32 0
define void @f(ptr %p, i32 %n) !dbg !3 {
entry:
  %slot = alloca i32
  %count = load i32, ptr %p
  %next = load ptr, ptr %p
  br label %exit
exit:
  ret void
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "x", scope: !3)
!5 = !DILocation(line: 1, scope: !3)
"""

_SLIP = re.compile("«(.*?)¦(.*?)»", re.DOTALL)


def check_slip(llc, code, body="", *, header="", flags="-mtriple=x86_64"):
    """A body that has no label gets one."""
    body = body if body.startswith("bb.") else f"bb.0:\n{body}"
    text = wrap(body, header=header, flags=flags, ir=IR)
    marked = _SLIP.sub(r"\1" if "⟦" in text else r"⟦\1⟧", text)
    wrong, right = (re.sub("[⟦⟧]", "", each) for each in (marked, _SLIP.sub(r"\2", text)))

    above = marked[: marked.index("⟦")].split("\n")
    start = (len(above) - 1, len(above[-1]))
    end = (start[0], start[1] + marked.index("⟧") - marked.index("⟦") - 1)
    assert _errors(wrong) == [(code, (start, end))]
    assert _errors(right) == []
    assert run_llc(llc, wrong, flags=flags).returncode != 0
    assert run_llc(llc, right, flags=flags).stderr == ""


def _errors(text):
    return [(d.code, d.range) for d in diagnostics(Document(text)) if d.severity == "error"]
