"""Makes the target tables from an installed LLVM. docs/tables.md describes them."""
