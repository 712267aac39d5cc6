"""The front ends of mir-ls: protocols, threads and processes. No Python API is exported."""
