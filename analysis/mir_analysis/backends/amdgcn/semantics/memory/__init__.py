"""Loads, stores and atomics."""


def decode(instr: object, decoder: object) -> None:
    return None
