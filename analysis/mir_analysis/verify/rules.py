"""The kinds of rule, and what each may depend on. The engine's caches rely on these limits.

- An instruction rule sees one `CheckedInstr`. It runs once for all the instructions that differ
  only in the numbers of their virtual registers and the names of `%ir.` values, and never on a line
  that does not parse. Those may be in other functions, unless it asks for `mi.context`, so it asks
  last.
- A block rule may read the function's context, properties and `Block`s, the lines of its own
  block, and the declarations of the registers there. Its spans lie in its block or the header. It
  runs again on every edit in the block, so it keeps what it learns of a chunk with `@per_chunk`.
- A function rule may read anything. It runs on every edit, so it must soon find that it does not
  apply, as from `FunctionFacts.opcodes`.
- A header rule sees only the context.

Only instruction rules can count on a target. Block and function rules also meet broken lines and
unknown names, which are reported already, and must draw no conclusion from them.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from mir_analysis.ir.blocks import Block
from mir_analysis.ir.context import Context
from mir_analysis.ir.facts import FunctionFacts
from mir_analysis.problems import Problem
from mir_analysis.verify.checked import CheckedInstr


class Stage(NamedTuple):
    instruction: Sequence[Callable[[CheckedInstr], Iterable[Problem]]] = ()
    block: Sequence[Callable[[FunctionFacts, Block], Iterable[Problem]]] = ()
    function: Sequence[Callable[[FunctionFacts], Iterable[Problem]]] = ()
    header: Sequence[Callable[[Context], Iterable[Problem]]] = ()


class Rules(NamedTuple):
    """A family's rules, by the part of llc that has them. Warnings go with the verifier.

    All of the parser's instruction rules run. If they find no error, the verifier's run in order
    until one does, so each can count on those before it. The first family, `operands`, ensures
    that every name is known and that each operand is there and of the kind that its opcode needs.
    """

    parser: Stage = Stage()
    verifier: Stage = Stage()
