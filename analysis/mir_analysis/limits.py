"""The most that mir-ls reads. Each is far above what a compiler writes."""

FILE_CHARACTERS = 128 * 1024 * 1024
LINE_CHARACTERS = 256 * 1024
NUMBER_DIGITS = 4000
