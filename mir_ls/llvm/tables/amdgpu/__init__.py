"""All that the generator knows of AMDGPU, beyond what it asks every backend."""

from typing import Any

from mir_ls.llvm.tables.amdgpu import older

#: The name of the table and of its architecture.
NAME = "amdgcn"
PLATFORMS = {NAME: ("amd-amdhsa",)}
#: What these do depends on the CPU, so they are sampled with each.
FLAGS_FOR_EVERY_CPU = {
    NAME: (
        "+wavefrontsize32",
        "+wavefrontsize64",
        "-wavefrontsize32",
        "-wavefrontsize64",
        "+cumode",
        "+cumode,+wavefrontsize64",
        "+enable-flat-scratch",
        "+enable-flat-scratch,+wavefrontsize64",
        "-xnack",
    )
}


def rename(architecture: dict[str, Any]) -> None:
    """Gives one of LLVM's architectures, if it is AMDGPU's, the names that the tables use."""
    # Main calls this architecture amdgpu. Tables keep the name by which the rules know it.
    if architecture["arch"] == "amdgpu":
        architecture["arch"] = NAME
    # AMDGPU is two backends under one name: they share no opcode or register.
    if architecture["backend"] == "amdgpu":
        architecture["backend"] = architecture["arch"]


def restate(backend: str, release: int, register_file: Any, instructions: Any) -> None:
    """Puts an older LLVM's answers, if they are about amdgcn, in the terms of LLVM 22."""
    if backend == NAME:
        older.restate_register_classes(register_file["classes"])
        older.restate_instructions(release, instructions)
