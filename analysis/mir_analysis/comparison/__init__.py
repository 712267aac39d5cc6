"""Runs two versions of a function on the same inputs, and says whether they behave alike.

BEFORE is the version that is taken to be right, and AFTER the one that is judged. Start at
`search.py`, which tries inputs, and `judging.py`, which gives the verdict on one of them.
"""
