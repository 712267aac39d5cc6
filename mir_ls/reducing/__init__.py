"""Cuts a failing file down while it fails in the same way. `search.py` is the way in."""
