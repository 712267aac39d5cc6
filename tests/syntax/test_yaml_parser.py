"""One YAML field into a tree, with and without PyYAML's C scanner."""

import subprocess
import sys

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from mir_analysis.syntax import yaml_parser, yaml_tokens
from mir_analysis.syntax.yaml_nodes import YamlKind
from mir_analysis.syntax.yaml_parser import parse_field


@pytest.fixture(params=["libyaml", "pure Python"])
def either_scanner(request, monkeypatch):
    if request.param == "pure Python":
        monkeypatch.delattr(yaml, "CSafeLoader", raising=False)


def plain(node):
    if node.kind is YamlKind.SEQUENCE:
        return [plain(item) for item in node.items]
    if node.kind is YamlKind.MAPPING:
        return {key: plain(value) for key, value in node.entries.items()}
    return node.text if node.kind is YamlKind.SCALAR else None


def under(text, span):
    return text.split("\n")[span.row][span.start : span.end]


READABLE = {
    "k: no # é\n\n": "no",
    "k:": None,
    "k:\t'it''s'\t": "it's",
    'k: "a\\x41"': "aA",
    "k: two\n  lines": "two lines",
    "k: &anchor !!str x": "x",
    "k: [ , a,, 'b', ]": ["a", "b"],
    "k: [ reg: $r0 ]": [{"reg": "$r0"}],
    "k: - a": ["a"],
    "k:\n- a: 1\n  b:\n  - 2\n-\n  c: -3": [{"a": "1", "b": ["2"]}, {"c": "-3"}],
    "k:\n  a:\n    b: { c: , d: [] }\n# note\n  e: f": {"a": {"b": {"c": None, "d": []}}, "e": "f"},
    "k:\n  - { a:\n    - { b: 1 }\n    - { b: 2 }, c: 3 }": [
        {"a": [{"b": "1"}, {"b": "2"}], "c": "3"}
    ],
    'k:\n  - { a:\n    - { b: "1" } }': [{"a": [{"b": "1"}]}],
}


@pytest.mark.usefixtures("either_scanner")
@pytest.mark.parametrize(("text", "value"), READABLE.items())
def test_layouts_that_llvm_reads(text, value):
    parsed = parse_field("k", text)
    assert (plain(parsed.node), parsed.problems) == (value, ())


@pytest.mark.usefixtures("either_scanner")
@pytest.mark.parametrize(
    ("text", "token", "words"),
    [
        ("k: { a: 1 b: 2 }", "1 b", "expected ','"),
        ("k: { a: 1", "1", "',' or '}'"),
        ("k: [ 'a' 'b' ]", "'b'", "',' or ']'"),
        ("k: { a:1 }", "a:1", "space after the colon"),
        ("k: 'open", "'open", "closing quote"),
        ("k: %0", "%0", "needs quotes"),
        ("k: *other", "*other", "aliases"),
        ("k: [] ; why", "; why", "'#'"),
        ("k:\n    a: 1\n  b: 2", "b", "indentation"),
        ("k:\n  a: 1\n  a: 2", "a", "twice"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_reported_on_its_token(text, token, words):
    (problem,) = parse_field("k", text).problems
    assert under(text, problem.span) == token
    assert words in problem.message


@pytest.mark.usefixtures("either_scanner")
@pytest.mark.parametrize("opener", ["[", "{ a: ", "- "])
def test_deep_nesting_is_refused(opener):
    (problem,) = parse_field("k", "k:\n  " + opener * 50_000).problems
    assert "nest" in problem.message


def test_a_broken_entry_spoils_only_itself():
    parsed = parse_field("k", "k:\n  - { a: 1 }\n  - { a: 2\n  - { a: 3 }\n  - { a: '\n")
    assert plain(parsed.node) == [{"a": "1"}, {"a": "3"}]
    assert [problem.span.row for problem in parsed.problems] == [2, 4]
    assert not parsed.is_complete


def test_spans_count_characters_and_leave_out_quotes():
    text = "k:\n  - { é: \"😀\", b: '$r0' }"
    node = parse_field("k", text).node.items[0].get("b")
    assert [under(text, s) for s in (node.key_span, node.span, node.text_span)] == [
        "b",
        "'$r0'",
        "$r0",
    ]


@pytest.mark.parametrize(
    ("text", "value"), [("10", 10), ("010", 8), ("-0x10", -16), ("0b11", 3), ("08", None)]
)
def test_integers_take_llvms_bases(text, value):
    assert parse_field("k", f"k: {text}").node.integer == value


PIECES = ["a", "b: ", "c:", "- ", "-1", "'x'", "{ ", " }", "[", "]", ", ", "\n", "\n  ", " ", " #"]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, '"', "\0", "|", "?", "\u2028"]), max_size=12))
def test_both_token_sources_give_one_tree(pieces):
    text = "k: " + "".join(pieces)
    quick, full = (
        yaml_parser._Parser("k", tokens(text, 0), 0).parse()
        for tokens in (yaml_tokens.common_tokens, yaml_tokens.all_tokens)
    )
    if quick.is_complete and full.is_complete:
        assert quick == full
    else:
        parsed = parse_field("k", text)
        assert parsed.is_complete or parsed.problems


def test_llcs_own_layout_does_not_import_pyyaml():
    script = (
        "import sys; from mir_analysis.syntax.yaml_parser import parse_field;"
        "assert parse_field('k', \"k:\\n  - { id: 0, name: '',\\n      size: -4 }\").node.items;"
        "assert 'yaml' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
