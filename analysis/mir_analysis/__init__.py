"""MIR text in, facts out. Internal to mir-ls: no Python API is exported."""
