"""The states that a function goes through, and a replay of them with breakpoints."""
