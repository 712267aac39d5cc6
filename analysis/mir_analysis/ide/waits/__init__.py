"""Waits for memory: the ones that are missing, and what each one covers."""
