"""Prompted Java and JavaScript replies: the first call, with each argument as source text.

BFCL parses these with tree-sitter, whose recovery from errors decides some verdicts, so this does too.
"""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from benchlake.scoring.bfcl.python_text import bracketed
from benchlake.scoring.formats.call import MalformedCall, ToolCall
from benchlake.scoring.strict_json import MAX_DEPTH

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

MAX_SOURCE = 4000
"""Characters. Error recovery is far from linear, and the longest accepted answer is a tenth of this."""

_JAVA_AS_WRITTEN = {
    "identifier",
    "type_identifier",
    "class_literal",
    "method_invocation",
    "string_literal",
    "character_literal",
}
# A bare argument of these kinds is kept under no name, and so fails; any other is dropped.
_UNNAMED = {"java": {"identifier", "class_literal"}, "javascript": {"identifier", "true"}}


def source_calls(text: str, language: str) -> list[ToolCall]:
    source = bracketed(text)[1:-1]
    if len(source) > MAX_SOURCE:
        raise MalformedCall(f"it is longer than {MAX_SOURCE:,} characters")
    root = _parser(language).parse(source.encode("utf-8", "replace")).root_node
    # A missing token, such as the final semicolon, is no error.
    if root.has_error and any(node.is_error for node in _descendants(root)):
        raise MalformedCall(f"it is not {'Java' if language == 'java' else 'JavaScript'}")
    return [_java_call(root, source) if language == "java" else _javascript_call(root)]


@cache
def _parser(language: str) -> "Parser":
    import tree_sitter
    import tree_sitter_java
    import tree_sitter_javascript

    grammar = tree_sitter_java if language == "java" else tree_sitter_javascript
    return tree_sitter.Parser(tree_sitter.Language(grammar.language()))


def _descendants(root: "Node") -> Iterator["Node"]:
    waiting = [root]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.children)


def _assignments(arguments: "Node", language: str) -> Iterator[tuple["Node | None", "Node"]]:
    for child in arguments.children:
        if child.type == "assignment_expression":
            yield child.children[0], child.children[2]
        elif child.type in _UNNAMED[language]:
            yield None, child


def _unique_call(name: str, arguments: list[tuple[str, str]]) -> ToolCall:
    if len(dict(arguments)) < len(arguments):
        raise MalformedCall("an argument is repeated")
    return ToolCall(name, dict(arguments))


def _javascript_call(root: "Node") -> ToolCall:
    def text(node: "Node | None") -> str:
        return (node.text or b"").decode("utf-8", "replace") if node else ""

    statements = [child for child in root.children if child.type == "expression_statement"]
    for node in (child for statement in statements for child in statement.children):
        if node.type == "call_expression":
            pairs = _assignments(node.children[1], "javascript")
            return _unique_call(text(node.children[0]), [(text(k), unquoted(text(v))) for k, v in pairs])
    raise MalformedCall("it holds no call")


def unquoted(text: str) -> str:
    return text[1:-1] if text[:1] in ("'", '"') and text.endswith(text[0]) else text


def _java_call(root: "Node", source: str) -> ToolCall:
    node = next((node for node in _descendants(root) if node.type == "method_invocation"), None)
    if node is None or (arguments := node.child_by_field_name("arguments")) is None:
        raise MalformedCall("it holds no call")
    owner, method = (_slice(node.child_by_field_name(field), source) for field in ("object", "name"))
    pairs = []
    for key, value in _assignments(arguments, "java"):
        text = _java_text(value, source, 1)
        is_quoted = value.type in ("string_literal", "character_literal")
        pairs.append((_slice(key, source), text[1:-1] if is_quoted else text))
    return _unique_call(f"{owner}.{method}" if owner else method, pairs)


def _slice(node: "Node | None", source: str) -> str:
    """BFCL cuts characters at byte offsets, which garbles whatever follows a non-ASCII one. So must this."""
    return source[node.start_byte : node.end_byte] if node else ""


def _java_text(node: "Node | None", source: str, depth: int) -> str:
    """A value respelt as BFCL does: without spaces, and without the body of a double-brace initialiser."""
    if depth > MAX_DEPTH:
        raise MalformedCall(f"it nests deeper than {MAX_DEPTH} levels")
    if node is None:
        raise MalformedCall("an array has no elements written out")
    if node.type in _JAVA_AS_WRITTEN or not node.children:
        return _slice(node, source)

    def part(child: "Node | None") -> str:
        return _java_text(child, source, depth + 1)

    if node.type == "array_creation_expression":
        return f"new {part(node.child_by_field_name('type'))}[]{part(node.child_by_field_name('value'))}"
    if node.type == "object_creation_expression":
        arguments = node.child_by_field_name("arguments")
        items = [part(child) for child in (arguments.children if arguments else ()) if child.is_named]
        return f"new {part(node.child_by_field_name('type'))}({', '.join(items)})"
    return "".join(map(part, node.children))
