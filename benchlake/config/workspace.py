"""The top level of `benchlake.toml`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from benchlake.config.board import Board
from benchlake.config.gate import Gate
from benchlake.config.judge import Judge
from benchlake.config.model import Model
from benchlake.config.patch import Patch
from benchlake.config.report import Report
from benchlake.config.site import Site
from benchlake.errors import BenchlakeError

CONFIG_NAME = "benchlake.toml"


@dataclass(frozen=True, slots=True)
class Config:
    lake: str = "lake"
    """Where the public part of the lake lies: a folder, or `s3://bucket/prefix`."""
    private: str | None = None
    """Where the private part lies: a folder, or a location of its own on S3. By default `private` inside a
    lake on disk, and the local folder `lake/private` beside a lake on S3."""
    scorers: Mapping[str, str] = field(default_factory=dict)
    """Your own scorers, as `name = "module:function"`."""
    models: Mapping[str, Model] = field(default_factory=dict)
    site: Site = field(default_factory=Site)
    reports: tuple[Report, ...] = field(default=(), metadata={"key": "report"})
    patches: tuple[Patch, ...] = field(default=(), metadata={"key": "patch"})
    boards: tuple[Board, ...] = field(default=(), metadata={"key": "board"})
    gate: Gate = field(default_factory=Gate)
    judge: Judge = field(default_factory=Judge)

    def __post_init__(self) -> None:
        for location in (self.lake, self.private or ""):
            if "://" in location and not location.startswith("s3://"):
                raise BenchlakeError(f"{location!r} is neither a folder nor an s3:// location.")
        if "://" in self.lake and f"{self.private_location}/".startswith(f"{self.lake.rstrip('/')}/"):
            raise BenchlakeError(
                "`private` lies inside `lake`, where every reader of the lake could see it. "
                "Give it a bucket or prefix of its own."
            )

    @property
    def private_location(self) -> str:
        if self.private is not None:
            return self.private
        return "lake/private" if "://" in self.lake else f"{self.lake}/private"
