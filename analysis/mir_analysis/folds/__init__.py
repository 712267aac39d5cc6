"""Peephole folds, one file for each rule. None may change what the code computes."""
