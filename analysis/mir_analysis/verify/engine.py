"""Runs every family of checks on a function."""

from mir_analysis.ir.function import Function
from mir_analysis.problems import Problem
from mir_analysis.verify.header_names import check_header_names
from mir_analysis.verify.indentation import check_indentation
from mir_analysis.verify.layout import check_layout
from mir_analysis.verify.names import check_names

_CHECKS = (check_indentation, check_layout, check_header_names, check_names)


def verify(function: Function) -> list[Problem]:
    problems = [*function.context.choice.problems, *function.header.problems]
    return problems + [problem for check in _CHECKS for problem in check(function)]
