"""Taking keys, home folders and user names out of what other tools recorded about a run."""

import json
import math
import re
from collections.abc import Mapping

from benchlake.hashing import Json

_SECRET_NAME = re.compile(
    r"(^|[_.\s-])(api_?key|key|key[_-]?id|token|secret|password|passwd|auth|authorization|credentials?"
    r"|cookie|headers?|user|user_name|username|hostname|host_name)($|[.])",
    re.IGNORECASE,
)
_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_SPECIAL_TOKEN = re.compile(r"(bos|eos|eot|pad|unk|end|start|per)_token$")
_PATH = re.compile(r"(?:file://|~|\.\.?)?/[^\n,]*|[A-Za-z]:[\\/][^\n,]*")
_HOME = re.compile(r"(?:/home/|/Users/|[A-Za-z]:\\+Users\\+)[^/\\\s\"']+|/root(?=/)")
_URL_SECRETS = re.compile(r"(?<=://)[^/\s@]{1,300}@|(?<=\S)\?[\w-]+=[^\s\"',]*")
_KEY = re.compile(r"\b(?:sk-|hf_|gsk_|xai-|AIza)[\w*-]{16,}|(?<=Bearer )[\w.*-]{8,}|(?<=api_key=)[^\s,]+")


def redact_text(text: str) -> str:
    """Free text, such as an error message, without what could identify or authorise its writer."""
    return _KEY.sub("[removed]", _HOME.sub("~", _URL_SECRETS.sub("", text)))


def redact_name(text: str) -> str:
    """A model's or a file's name. Of a path, only the last part is kept."""
    if _PATH.fullmatch(text):
        parts = re.split(r"[\\/]+", _HOME.sub("~", text).rstrip("\\/"))
        return parts[-1] or text
    return redact_text(text)


def public_facts(facts: Mapping[str, Json], prefix: str = "") -> dict[str, Json]:
    """Settings flattened to dotted names and plain values, leaving out what is unset or secret."""
    flat: dict[str, Json] = {}
    for key, value in facts.items():
        name = f"{prefix}{key}"
        if value is None or _is_secret(name):
            continue
        if isinstance(value, dict):
            flat |= public_facts(value, f"{name}.")
        elif isinstance(value, list):
            flat[name] = [_plain(item) for item in value]
        else:
            flat[name] = _plain(value)
    return flat


def _is_secret(name: str) -> bool:
    words = _CAMEL_HUMP.sub("_", name).lower()
    return bool(_SECRET_NAME.search(words)) and not _SPECIAL_TOKEN.search(words)


def _plain(value: Json) -> Json:
    if isinstance(value, dict):
        return json.dumps(public_facts(value), ensure_ascii=False)
    if isinstance(value, list):
        return json.dumps([_plain(item) for item in value], ensure_ascii=False)
    if isinstance(value, bool | int) or value is None or (isinstance(value, float) and math.isfinite(value)):
        return value
    return redact_name(str(value))
