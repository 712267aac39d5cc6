"""Register budgets, and an allocator in the manner of LLVM's greedy one."""
