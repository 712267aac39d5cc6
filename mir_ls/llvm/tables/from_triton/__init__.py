"""Makes LLVM 24's amdgcn table from the LLVM inside Triton. See docs/tables.md.

Triton's wheel has no headers, so the C++ generator cannot be built against it. This package
answers the same questions by calling the library through ctypes, and `generate.py` lays out the
answers as it does for any other LLVM.
"""
