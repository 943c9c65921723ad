"""Dataset files from the Hugging Face Hub, fetched at a resolved commit and kept in the user's cache."""

import os
import re
import tempfile
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, unquote

from benchlake.console import note
from benchlake.errors import BenchlakeError, first_few
from benchlake.ingest.files.tables import SUFFIXES, table_suffix
from benchlake.text import MAX_UNPACKED

if TYPE_CHECKING:
    import httpx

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
    return source.startswith("hf:/")


def resolve(source: str) -> Source:
    """A local path as it is, or `hf://datasets/OWNER/NAME[@REVISION]/FILE` after downloading it."""
    if not is_hub_address(source):
        return Source(Path(source).expanduser(), Path(source).name)
    # A trip through `Path` turns the two slashes into one.
    address = _ADDRESS.fullmatch(re.sub(r"^hf:/+(datasets/)?", "", source))
    if not address or {"", ".", ".."}.intersection((address["file"] or "file").split("/")):
        raise BenchlakeError(f"{source} is not a hub dataset file. Write {PREFIX}OWNER/NAME[@REVISION]/FILE.")
    endpoint = os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")
    revision = unquote(address["revision"] or "main")
    return _fetch(endpoint, _cache_folder(), address["repo"], revision, address["file"])


def _cache_folder() -> Path:
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("HF_HOME") or caches / "huggingface") / "benchlake-datasets"


@cache
def _fetch(endpoint: str, folder: Path, repo: str, revision: str, file: str | None) -> Source:
    import httpx

    if file and _COMMIT.fullmatch(revision) and (held := folder / repo / revision / file).is_file():
        return Source(held, f"{PREFIX}{repo}/{file}", revision, _held_licence(folder / repo, revision))
    if os.environ.get("HF_HUB_OFFLINE", "").lower() in ("1", "true", "yes", "on"):
        raise BenchlakeError(f"HF_HUB_OFFLINE is set, so {repo} cannot be fetched. Unset it, or give a file.")
    try:
        with httpx.Client(headers=_credentials(folder.parent), follow_redirects=True, timeout=30) as client:
            reply = client.get(f"{endpoint}/api/datasets/{repo}/revision/{quote(revision, safe='')}")
            commit, file, licence = _describe(reply.raise_for_status(), repo, file)
            path = folder / repo / commit / file
            if not path.is_file():
                note(f"Downloading {file} from {repo} at {commit[:12]}.")
                _download(client, f"{endpoint}/datasets/{repo}/resolve/{commit}/{quote(file)}", path)
            (folder / repo / f"{commit}.licence").write_text(licence or "", "utf-8")
    except httpx.HTTPStatusError as error:
        raise BenchlakeError(
            f"The hub answered {error.response.status_code} for the dataset {repo} at {revision}. Check the "
            "name, set HF_TOKEN if it is private or gated, or download the file and give its path."
        ) from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise BenchlakeError(
            f"The hub could not be reached for the dataset {repo} ({type(error).__name__}). "
            "Check the connection and HF_ENDPOINT, or download the file and give its path."
        ) from None
    return Source(path, f"{PREFIX}{repo}/{file}", commit, licence)


def _held_licence(repo_folder: Path, commit: str) -> str | None:
    path = repo_folder / f"{commit}.licence"
    return (path.read_text("utf-8") or None) if path.is_file() else None


def _credentials(home: Path) -> dict[str, str]:
    saved = home / "token"
    token = os.environ.get("HF_TOKEN") or (saved.read_text("utf-8") if saved.is_file() else "")
    return {"Authorization": f"Bearer {token.strip()}"} if token.strip() else {}


def _describe(reply: "httpx.Response", repo: str, file: str | None) -> tuple[str, str, str | None]:
    """The commit, the file and the licence that the hub gives for a revision."""
    try:
        facts = reply.json()
        commit = _COMMIT.findall(facts["sha"])[0]
        files = [sibling["rfilename"] for sibling in facts.get("siblings") or ()]
        licence = (facts.get("cardData") or {}).get("license")
    except (ValueError, LookupError, TypeError, AttributeError):
        raise BenchlakeError(f"The hub's answer about {repo} could not be read. Check HF_ENDPOINT.") from None
    if file is None or (files and file not in files):
        tables = [name for name in files if table_suffix(Path(name)) in SUFFIXES]
        raise BenchlakeError(
            f"Name one of the files of {repo}, as in {PREFIX}{repo}/FILE. "
            f"It has {first_few(tables, 10) or 'no table'}."
        )
    return commit, file, ", ".join(licence) if isinstance(licence, list) else licence


def _download(client: "httpx.Client", url: str, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # The file gets its name only once it is whole, so that a broken download is never read as data.
    with tempfile.TemporaryDirectory(dir=path.parent) as folder, client.stream("GET", url) as reply:
        partial = Path(folder) / "download"
        with partial.open("wb") as file:
            for block in reply.raise_for_status().iter_bytes():
                if file.tell() > MAX_UNPACKED:
                    raise BenchlakeError(f"{path.name} is over the limit of {MAX_UNPACKED // 2**30} GiB.")
                file.write(block)
        partial.replace(path)
