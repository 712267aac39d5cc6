"""The most that mir-ls reads or waits for. Each is far above what a compiler needs."""

FILE_CHARACTERS = 128 * 1024 * 1024
LINE_CHARACTERS = 256 * 1024
#: A `successors:` line or a PHI, which grow with the cases of a `switch`.
BLOCK_LIST_CHARACTERS = 2 * 1024 * 1024
NUMBER_DIGITS = 4000
YAML_DEPTH = 32
#: A source file that debug metadata names.
SOURCE_BYTES = 4 * 1024 * 1024
#: How long a run of llc may take, unless the user says otherwise.
LLC_SECONDS = 60

LONG_LINE = f"mir-ls reads lines of up to {LINE_CHARACTERS:,} characters"
DEEP_YAML = f"this YAML is nested more than {YAML_DEPTH} levels deep"
