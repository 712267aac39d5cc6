"""Start the bundled server. Under `python -I -S`, nothing but it and the standard library loads."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parents[1] / "bundled"))
    from mir_ls.cli import main

    sys.exit(main(sys.argv[1:]))
