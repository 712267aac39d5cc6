"""The diagnostics whose verdict can change with the target tables or with the release."""

#: The codes of names that the tables, or the release's YAML, do not have.
UNKNOWN_NAMES = frozenset(
    {
        "unknown-class",
        "unknown-name",
        "unknown-opcode",
        "unknown-register",
        "unknown-subregister",
        "yaml-unknown-key",
    }
)

RESTING_ON_TABLES = UNKNOWN_NAMES | {
    # What an opcode's description says.
    "inline-asm",
    "intrinsic-opcode",
    "memory-access",
    "missing-implicit-operand",
    "operand-count",
    "operand-kind",
    "operand-range",
    "register-class",
    "subregister-index",
    "tied-operands",
    "unallocatable-class",
    # Which registers are reserved, and how a frame is described.
    "adjusts-stack",
    "renamable-reserved",
    "undefined-physical-register",
    # The backends' own verifiers, which change with their instructions.
    "addressing-mode",
    "amdgpu-function-info",
    "constant-bus",
    "dpp-control",
    "dynamic-rounding",
    "image-operands",
    "immediate-mnemonic",
    "immediate-range",
    "literal",
    "opcode-restriction",
    "register-alignment",
    "register-file",
    "sdwa",
    "selection-only-opcode",
    "unguarded-jump",
}
