"""Which model an adapter was trained on, and whether a given model is that one."""

import re
from pathlib import Path

from benchlake.console import warn
from benchlake.errors import BenchlakeError
from benchlake.runners.local.files import ModelFiles, find_files

# How Unsloth and MLX name their quantized or converted copy of a model.
_COPY_SUFFIX = re.compile(
    r"((-unsloth)?-bnb-[48]bit|(-mlx)?-(\dbit(-dwq)?|bf16|fp16|mxfp4)(-mlx)?|-mlx)$", re.I
)


def named_base(adapter: ModelFiles) -> tuple[str, str | None]:
    """The model and revision to run the adapter on, going by its configuration."""
    base, revision = _named(adapter), adapter.config.get("revision")
    if not base:
        raise BenchlakeError(f"The adapter {adapter.name} does not name its base model. Give it with --base.")
    is_folder = Path(base).is_dir()
    if not is_folder and (Path(base).is_absolute() or base.startswith(".")):
        raise BenchlakeError(f"The adapter's base was the folder {base}, which is gone. Give it with --base.")
    if not is_folder and (original := _unsloth_original(base)):
        return original, None
    if adapter.is_mlx and (base.startswith("mlx-community/") or _is_mlx_copy(base)):
        raise BenchlakeError(
            f"The adapter {adapter.name} was trained on {base}, a copy in MLX's format. Give the model that "
            "it was converted from with --base."
        )
    return base, None if is_folder else revision or None


def check_base(adapter: ModelFiles, base: ModelFiles) -> None:
    """Refuse an adapter that is known to be trained on other weights. Hashes decide before names do."""
    named = _named(adapter)
    short_name = Path(named).name or "unnamed"
    revision = str(adapter.config.get("revision") or "")
    is_same: bool | None
    if expected := adapter.recipe.get("base_weights_sha256"):
        is_same = expected == base.weights_sha256
    elif copy_trained_on(adapter, base):
        warn(
            f"{adapter.name} was trained on {short_name}, a quantized or converted copy. It runs here on "
            f"{base.name}, so its replies may differ from those on that copy."
        )
        return
    elif named and (Path(named) / "config.json").is_file():
        is_same = find_files(named).weights_sha256 == base.weights_sha256
        is_same = None if adapter.is_mlx and not is_same and _is_mlx_copy(named) else is_same
    elif base.revision and re.fullmatch(r"[0-9a-f]{40}", revision):
        is_same = revision == base.revision
    elif short_name.lower() == Path(base.name).name.lower():
        is_same = True
    else:
        is_same = False if base.revision and re.fullmatch(r"\w[\w.-]*/[\w.-]+", named) else None
    if is_same is None:
        warn(f"Cannot confirm that {base.name} is the base of {adapter.name}, which names {short_name}.")
    elif not is_same:
        remedy = _unsloth_original(named) or "the model and revision that it was trained on"
        raise BenchlakeError(
            f"The adapter {adapter.name} was trained on another base ({short_name}), not on these "
            f"weights of {base.name}. Run it on {remedy}."
        )


def copy_trained_on(adapter: ModelFiles, base: ModelFiles) -> str | None:
    """The name of the quantized or converted copy of `base` that the adapter was trained on, if it was."""
    name = Path(_named(adapter)).name
    original = _COPY_SUFFIX.sub("", name)
    return name if original != name and _comparable(original) == _comparable(Path(base.name).name) else None


def _named(adapter: ModelFiles) -> str:
    return str(adapter.config.get("base_model_name_or_path") or "")


def _comparable(name: str) -> str:
    """Copies of Meta's models come with and without these parts of the name."""
    return name.lower().removeprefix("meta-").removesuffix("-hf")


def _unsloth_original(name: str) -> str | None:
    """Unsloth publishes the 16-bit weights under the 4-bit copy's name, less its suffix."""
    match = re.fullmatch(r"(unsloth/.+?)(-unsloth)?-bnb-4bit", name, re.I)
    return match[1] if match else None


def _is_mlx_copy(source: str) -> bool:
    """`mlx_lm.convert` writes new files, and says so in their header even where it quantizes nothing."""
    if not (Path(source) / "config.json").is_file():
        return bool(_COPY_SUFFIX.search(source))
    from safetensors import safe_open

    with safe_open(find_files(source).weights[0], "numpy") as weights:
        return bool((weights.metadata() or {}).get("format") == "mlx")
