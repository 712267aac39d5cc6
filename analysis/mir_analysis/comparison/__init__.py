"""Runs two versions of a function on the same inputs, and says whether they behave alike."""
