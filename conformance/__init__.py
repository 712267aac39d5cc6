"""Scores mir-ls against llc on a corpus of .mir files. See docs/conformance.md.

The product is reached only through its command line, so the two share no code.
"""
