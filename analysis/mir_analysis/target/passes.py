"""The machine passes that all targets share, as LLVM 22's llc names them, in the usual order.

Guarded by tests/ide/test_starting.py.
"""

SHARED_PASSES = (
    *("legalizer", "regbankselect", "localizer", "instruction-select", "finalize-isel"),
    *("early-tailduplication", "opt-phis", "stack-coloring", "localstackalloc"),
    *("dead-mi-elimination", "early-ifcvt", "machine-combiner", "early-machinelicm"),
    *("machine-cse", "machine-sink", "peephole-opt", "detect-dead-lanes", "init-undef"),
    *("processimpdefs", "unreachable-mbb-elimination", "livevars", "phi-node-elimination"),
    *("twoaddressinstruction", "liveintervals", "register-coalescer"),
    *("rename-independent-subregs", "machine-scheduler", "greedy", "regallocbasic"),
    *("regallocfast", "virtregrewriter", "stack-slot-coloring", "machine-cp", "machinelicm"),
    *("removeredundantdebugvalues", "postra-machine-sink", "shrink-wrap", "prologepilog"),
    *("machine-latecleanup", "branch-folder", "tailduplication", "postrapseudos"),
    *("if-converter", "postmisched", "post-RA-sched", "block-placement", "branch-relaxation"),
    *("livedebugvalues", "machine-outliner", "machineverifier", "none"),
)
