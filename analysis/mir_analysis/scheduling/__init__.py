"""Moving instructions within a block: what orders them, and what a new order changes."""
