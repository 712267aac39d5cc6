"""`python -m mir_ls.cli`"""

import sys

from mir_ls.cli import main

if __name__ == "__main__":
    sys.exit(main())
