"""Deferring the libraries that transformers imports for functions that a language model never calls.

Where they are installed, they would cost every run about 45 MB and half a second.
"""

import builtins
import importlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from types import SimpleNamespace
from typing import Any

_FUNCTIONS = {
    ("scipy.optimize", "linear_sum_assignment"),  # for training object detectors
    ("torchao.prototype.safetensors.safetensors_support", "flatten_tensor_state_dict"),  # for saving
}


@contextmanager
def deferring_unused_imports() -> Iterator[None]:
    """In here, `from module import function` for one of these gives a function that imports when called."""
    usual = builtins.__import__

    def import_later(
        name: str,
        globals: Any = None,
        locals: Any = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> Any:
        if fromlist and not level and (name, *fromlist) in _FUNCTIONS:
            return SimpleNamespace(**{fromlist[0]: partial(_call, name, fromlist[0])})
        return usual(name, globals, locals, fromlist, level)

    builtins.__import__ = import_later
    try:
        yield
    finally:
        builtins.__import__ = usual


def _call(module: str, function: str, /, *arguments: Any, **options: Any) -> Any:
    return getattr(importlib.import_module(module), function)(*arguments, **options)
