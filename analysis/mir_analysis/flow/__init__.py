"""Analyses that follow the control flow."""
