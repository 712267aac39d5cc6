"""An open document, and the immutable snapshots of it that jobs work from."""

from mir_analysis.snapshot.document import Document, Snapshot
from mir_analysis.snapshot.options import Options

__all__ = ["Document", "Options", "Snapshot"]
