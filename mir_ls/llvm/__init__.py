"""Everything that needs an installed LLVM."""
