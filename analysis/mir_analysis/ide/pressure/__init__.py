"""Liveness and register pressure as hints, tooltips and reports."""
