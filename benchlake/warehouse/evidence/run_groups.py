"""Several runs as one side of a comparison: the seeds of a recipe, written `a-1,a-2,a-3`."""

from collections.abc import Callable, Mapping, Sequence

from benchlake.errors import BenchlakeError
from benchlake.hashing import Json, sha256_json
from benchlake.warehouse.evidence.provenance import SEED_GROUP
from benchlake.warehouse.store.catalogue import Catalogue, Entry, matching

Side = str | Sequence[str]
"""One name, several with commas between them, or a list."""


def split_side(side: Side, exists: Callable[[str], bool]) -> list[str]:
    """The names in a side. A name can contain commas, so the longest existing name is matched first."""
    if isinstance(side, str) and "," not in side:
        return [side]
    names = [] if isinstance(side, str) else list(side)
    parts = side.split(",") if isinstance(side, str) else []
    while parts:
        end = next((end for end in range(len(parts), 1, -1) if exists(",".join(parts[:end]).strip())), 1)
        names.append(",".join(parts[:end]).strip())
        del parts[:end]
    if not names or not all(names):
        raise BenchlakeError(f"{side!r} has an empty name. Write a group as a-1,a-2,a-3.")
    return names


def side_references(catalogue: Catalogue, side: Side) -> list[str]:
    runs = catalogue.of_kind("run", removed=None)
    return split_side(side, lambda reference: bool(matching(runs, reference)))


def find_side(catalogue: Catalogue, side: Side) -> list[Entry]:
    return [catalogue.find("run", reference) for reference in side_references(catalogue, side)]


def seed_facts(recipe: Mapping[str, Json], label: str | None) -> dict[str, Json]:
    """A run's training seed, its base, and a hash that its recipe's seeds share. Empty with no recorded seed.

    An imported recipe may state little but the seed, so unless it names its base the label must match too.
    """
    if recipe.get("seed") is None:
        return {}
    shared = {key: value for key, value in recipe.items() if key not in ("seed", SEED_GROUP, "base_model")}
    base = recipe.get("base_weights_sha256")
    return {
        "training_seed": str(recipe["seed"]),
        "trained_from_sha256": base and str(base),
        "recipe_sha256": sha256_json([shared, None if base else label]),
    }
