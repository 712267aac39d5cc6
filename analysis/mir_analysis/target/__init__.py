"""What is known about each of LLVM's targets: generated tables, and rules written by hand."""
