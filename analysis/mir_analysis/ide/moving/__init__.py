"""Moving code by hand: how far an instruction can go, and the actions that take it there."""
