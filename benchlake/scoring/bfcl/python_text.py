"""Python-style replies, read as BFCL reads them, but with bounded arithmetic where it uses `eval`."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from benchlake.scoring.formats.call import MalformedCall, ToolCall
from benchlake.scoring.formats.python_calls import dotted_name, parse_expression
from benchlake.scoring.strict_json import MAX_DEPTH

_MAX_BITS = 4096
_MAX_ITEMS = 10_000
_REFUSED = (TypeError, ValueError, ArithmeticError, RecursionError)
_OPERATORS: dict[type[ast.operator], Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
}
_UNARY: dict[type[ast.unaryop], Callable[[Any], Any]] = {
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: operator.invert,
    ast.Not: operator.not_,
}


def bracketed(text: str) -> str:
    """The first step for a prompted reply in any language."""
    text = text.strip("`\n ")
    text = text if text.startswith("[") else f"[{text}"
    return text if text.endswith("]") else f"{text}]"


def python_calls(text: str, version: str) -> list[ToolCall]:
    source = bracketed(text)
    tree = _tree(source.strip("[]'") if version == "v3" else source)
    nodes = tree.elts if isinstance(tree, ast.List | ast.Tuple | ast.Set) else [tree]
    try:
        return [_call(node) for node in nodes]
    except _REFUSED as error:
        raise MalformedCall(str(error)) from None


def python_literal(text: str) -> Any:
    """What `eval` gives for a text that holds only literals and arithmetic."""
    try:
        return _compute(_tree(text.lstrip(" \t")))
    except _REFUSED as error:
        raise MalformedCall(str(error)) from None


def _tree(source: str) -> ast.expr:
    """Operators nest without brackets, so the depth is checked on the tree before anything recurses."""
    tree = parse_expression(source)
    if len(source) > 2 * MAX_DEPTH:
        level: list[ast.AST] = [tree]
        for _ in range(2 * MAX_DEPTH):
            if not (level := [child for node in level for child in ast.iter_child_nodes(node)]):
                return tree
        raise MalformedCall("it nests too deeply")
    return tree


def _call(node: ast.expr) -> ToolCall:
    if not isinstance(node, ast.Call):
        raise MalformedCall("it holds something other than a call")
    # `**extra` has no name, and so matches no parameter.
    return ToolCall(dotted_name(node.func)[0], {item.arg or "": _value(item.value) for item in node.keywords})


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=value):
            return "..." if value is Ellipsis else value
        case ast.Name(id=spelling):
            return spelling
        case ast.UnaryOp(operand=ast.Constant(value=int() | float() | complex() as number)):
            return -number
        case ast.List(elts=items):
            return [_value(item) for item in items]
        case ast.Tuple(elts=items):
            return tuple(_value(item) for item in items)
        case ast.Dict(keys=keys, values=values):
            return {_value(key): _value(item) for key, item in zip(keys, values, strict=True)}
        case ast.BinOp():
            return _compute(node)
        case ast.Call(keywords=[_, *_]):
            return dict([_call(node)])
        case ast.Call():
            return ast.unparse(node)
        case ast.Subscript(value=container, slice=index):
            return f"{ast.unparse(container)}[{ast.unparse(index)}]"
    raise MalformedCall("an argument is of a kind that BFCL does not read")


def _compute(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=value):
            return value
        case ast.List(elts=items):
            return [_compute(item) for item in items]
        case ast.Tuple(elts=items):
            return tuple(_compute(item) for item in items)
        case ast.Dict(keys=keys, values=values):
            return {_compute(key): _compute(item) for key, item in zip(keys, values, strict=True)}
        case ast.UnaryOp(op=op, operand=operand):
            return _UNARY[type(op)](_compute(operand))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATORS:
            a, b = _compute(left), _compute(right)
            if _is_too_costly(a, op, b):
                raise MalformedCall("its arithmetic is past the limit")
            return _OPERATORS[type(op)](a, b)
    raise MalformedCall("an expression holds more than literals and arithmetic")


def _is_too_costly(a: Any, op: ast.operator, b: Any) -> bool:
    if isinstance(a, int) and isinstance(b, int):
        bits = a.bit_length() + b.bit_length()
        grown = {ast.Pow: a.bit_length() * b, ast.LShift: b}.get(type(op), 0) if bits <= _MAX_BITS else 0
        return max(bits, grown) > _MAX_BITS
    if isinstance(op, ast.Mod):
        return isinstance(a, str | bytes)  # Formatting, in which a width can ask for any amount of memory.
    if isinstance(op, ast.Mult) and (isinstance(a, int) or isinstance(b, int)):
        count, repeated = (a, b) if isinstance(a, int) else (b, a)
        return isinstance(repeated, str | bytes | list | tuple) and count * len(repr(repeated)) > _MAX_ITEMS
    return False
