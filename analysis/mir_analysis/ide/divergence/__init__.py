"""Uniformity as marks in the editor and as reports."""
