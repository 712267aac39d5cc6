"""What the user has chosen for a document."""

from dataclasses import dataclass, field
from pathlib import Path

from mir_analysis.target.choice import TargetOverride


@dataclass(frozen=True)
class Options:
    target: TargetOverride = field(default_factory=TargetOverride)
    #: Which call of llc on the RUN lines counts, from 1. If there is no such call, the first does.
    run: int | None = None
    #: A folder of tables, which take the place of the shipped ones for the backends that it has.
    tables: Path | None = None
    #: The names of the codes that are not reported.
    disabled: frozenset[str] = frozenset()
    #: The release of LLVM that the user says the file is for.
    release: int | None = None
    #: The release of the llc that the user named, which counts if nothing else tells.
    llc_release: int | None = None
