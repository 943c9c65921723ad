"""Dataset files from the Hugging Face Hub, fetched at a resolved commit and kept in the user's cache."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from benchlake.errors import BenchlakeError, first_few
from benchlake.ingest.files.tables import SUFFIXES, table_suffix

PREFIX = "hf://datasets/"
_ADDRESS = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?:@(?P<revision>[^/]+))?(?:/(?P<file>.+))?")
_COMMIT = re.compile(r"[0-9a-f]{40}")


class Source(NamedTuple):
    path: Path
    name: str
    """A file's name or a hub address, fit to publish."""
    revision: str | None = None
    licence: str | None = None


def is_hub_address(source: str) -> bool:
    return source.startswith(("hf:/", "hf:\\"))


def resolve(source: str) -> Source:
    """A local path as it is, or `hf://datasets/OWNER/NAME[@REVISION]/FILE` after downloading it."""
    if not is_hub_address(source):
        return Source(Path(source).expanduser(), Path(source).name)
    # A trip through `Path` turns the two slashes into one and, on Windows, all into backslashes.
    address = _ADDRESS.fullmatch(re.sub(r"^hf:/+(datasets/)?", "", source.replace("\\", "/")))
    if not address or {"", ".", ".."}.intersection((address["file"] or "file").split("/")):
        raise BenchlakeError(f"{source} is not a hub dataset file. Write {PREFIX}OWNER/NAME[@REVISION]/FILE.")
    return _fetch(address["repo"], unquote(address["revision"] or "main"), address["file"])


@cache
def _fetch(repo: str, revision: str, file: str | None) -> Source:
    from huggingface_hub import HfApi, constants, errors, hf_hub_download

    # The hub's own cache holds symbolic links, and importers read meaning from a file's real name and folder.
    folder = Path(constants.HF_HOME, "benchlake-datasets", repo)
    licence_file = folder / f"{revision}.licence"
    if file and (cached := folder / revision / file).is_file() and licence_file.is_file():
        return Source(cached, f"{PREFIX}{repo}/{file}", revision, licence_file.read_text("utf-8") or None)
    try:
        info = HfApi().dataset_info(repo, revision=revision, timeout=30)
        _require_listed(repo, file, [sibling.rfilename for sibling in info.siblings or ()])
        commit = _COMMIT.findall(info.sha)[0]
        path = hf_hub_download(repo, file, repo_type="dataset", revision=commit, local_dir=folder / commit)
    except errors.OfflineModeIsEnabled:
        raise BenchlakeError(
            f"HF_HUB_OFFLINE is set, so {repo} cannot be fetched. Unset it, or give a file."
        ) from None
    except errors.HfHubHTTPError as error:
        raise BenchlakeError(
            f"The hub answered {error.response.status_code} for the dataset {repo} at {revision}. Check the "
            "name, set HF_TOKEN if it is private or gated, or download the file and give its path."
        ) from None
    except (errors.HTTPError, errors.LocalEntryNotFoundError, ValueError, LookupError, TypeError) as error:
        raise BenchlakeError(
            f"The hub could not be reached for the dataset {repo} ({type(error).__name__}). "
            "Check the connection and HF_ENDPOINT, or download the file and give its path."
        ) from None
    stated = getattr(info.card_data, "license", None) or ""
    licence = ", ".join(stated) if isinstance(stated, list) else stated
    (folder / f"{commit}.licence").write_text(licence, "utf-8")
    return Source(Path(path), f"{PREFIX}{repo}/{file}", commit, licence or None)


def _require_listed(repo: str, file: str | None, files: list[str]) -> None:
    if file is None or (files and file not in files):
        tables = [name for name in files if table_suffix(Path(name)) in SUFFIXES]
        raise BenchlakeError(
            f"Name one of the files of {repo}, as in {PREFIX}{repo}/FILE. "
            f"It has {first_few(tables, 10) or 'no table'}."
        )
