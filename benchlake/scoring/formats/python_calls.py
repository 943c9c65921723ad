"""Python-style calls, `[name(key=value)]`, bare or in LFM2's or OLMo 3's markers. Nothing is evaluated."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence

from benchlake.hashing import Json
from benchlake.scoring.formats.call import MalformedCall, ToolCall, unfenced
from benchlake.scoring.strict_json import MAX_DEPTH, NotJson, normalise
from benchlake.suites.case import Tool

_MARKERS = (("<|tool_call_start|>", "<|tool_call_end|>"), ("<|python_start|>", "<|python_end|>"))
_ATTEMPT = re.compile(r"^[A-Za-z_][\w.]*+\(|\[\s*+[A-Za-z_][\w.]*+\(")
_JSON_WORDS = {"true": True, "false": False, "null": None}
_STRING_OR_BRACKET = re.compile(r"""\#[^\n]*+|('''|\"\"\"|'|")(?:(?!\1)[^\\]|\\.)*+\1?|[][(){}]""", re.DOTALL)


def parse_python(text: str, tools: Sequence[Tool]) -> list[ToolCall]:
    for opener, closer in _MARKERS:
        if opener in text:
            return [call for source in _blocks(text, opener, closer) for call in _calls(source)]
    text = unfenced(text.removeprefix("<|python_tag|>"))
    return _calls(text) if _ATTEMPT.search(text) else []


def parse_olmo3(text: str, tools: Sequence[Tool]) -> list[ToolCall]:
    """One call a line, between `<function_calls>` tags."""
    sources = _blocks(text, "<function_calls>", "</function_calls>")
    return [call for source in sources for line in _statements(source) for call in _calls(line)]


def _blocks(text: str, opener: str, closer: str) -> list[str]:
    blocks = [block.partition(closer) for block in text.split(opener)[1:]]
    if not all(closed for _, closed, _ in blocks):
        raise MalformedCall(f"{opener} is never closed")
    return [source.strip() for source, _, _ in blocks]


def _statements(source: str) -> Iterator[str]:
    """Split after each outermost bracket, since a call's arguments may span lines."""
    depth = start = 0
    for token in _STRING_OR_BRACKET.finditer(source):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth == 0 and token[0] in ")]}":
            yield source[start : token.end()].strip().removeprefix(",").lstrip()
            start = token.end()
    if start < len(source) or not source:
        yield source[start:]


def parse_expression(source: str) -> ast.expr:
    """The syntax tree of one Python expression, within the limit on depth."""
    if sum(map(source.count, "([{")) > MAX_DEPTH and _bracket_depth(source) > MAX_DEPTH:
        raise MalformedCall(f"it nests deeper than {MAX_DEPTH} levels")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise MalformedCall("it is not one Python expression") from None


def _bracket_depth(source: str) -> int:
    depth = deepest = 0
    for token in _STRING_OR_BRACKET.finditer(source):
        first = source[token.start()]
        depth += (first in "([{") - (first in ")]}")
        deepest = max(deepest, depth)
    return deepest


def dotted_name(node: ast.expr) -> tuple[str, bool]:
    """The names at the end of `a.b.c`, and whether they are all there is to it."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    if isinstance(node, ast.Name):
        parts.append(node.id)
    return ".".join(reversed(parts)), isinstance(node, ast.Name)


def _calls(source: str) -> list[ToolCall]:
    tree = parse_expression(source)
    return [_call(node) for node in (tree.elts if isinstance(tree, ast.List) else [tree])]


def _call(node: ast.expr) -> ToolCall:
    if not isinstance(node, ast.Call):
        raise MalformedCall("the list holds something other than a call")
    name, is_plain = dotted_name(node.func)
    if not is_plain or node.args:
        raise MalformedCall("a call must be a name followed by keyword arguments only")
    try:
        return ToolCall(name, normalise(_object([(item.arg, item.value) for item in node.keywords])))
    except NotJson as error:
        raise MalformedCall(str(error)) from None


def _object(pairs: list[tuple[object, ast.expr]]) -> dict[str, Json]:
    members = {key: read_literal(value) for key, value in pairs if isinstance(key, str)}
    if len(members) < len(pairs):
        raise MalformedCall("a key is repeated or is not a string")
    return members


def read_literal(node: ast.expr) -> Json:
    match node:
        case ast.Constant(value=int() as number) if number.bit_length() > 4096:
            raise MalformedCall("a number has too many digits")
        case ast.Constant(value=str() | int() | float() | None as value):
            return value
        case ast.Name(id=word) if word in _JSON_WORDS:
            return _JSON_WORDS[word]
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=value)) if type(value) in (int, float):
            return -read_literal(node.operand)
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [read_literal(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            names = [key.value if isinstance(key, ast.Constant) else None for key in keys]
            return _object(list(zip(names, values, strict=True)))
    raise MalformedCall("an argument is not a literal")
