"""Start the bundled server.

Under `python -I -S`, nothing loads but it, the standard library and the packages for running, which
the extension installs into a folder of its own.
"""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parents[1] / "bundled"))
    if packages := os.environ.get("MIR_LS_PACKAGES"):
        sys.path.append(packages)
    from mir_ls.cli import main

    sys.exit(main(sys.argv[1:]))
