"""A session that debugs values. Importing this loads NumPy, so only such a launch does."""

from mir_ls.dap.values.requests import ValueMode

__all__ = ["ValueMode"]
