"""A lake on S3, through fsspec. Credentials and the endpoint come from the usual AWS settings."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from benchlake.errors import BenchlakeError, require_extra
from benchlake.lfs import refuse_pointer


class Bucket:
    def __init__(self, location: str) -> None:
        require_extra("s3", f"A lake at {location}", "fsspec", "s3fs")
        import fsspec

        self._location = location.rstrip("/")
        self._key = self._location.removeprefix("s3://")
        # Other writers share the lake, so a remembered listing would be stale.
        self.filesystem = fsspec.filesystem("s3", use_listings_cache=False)

    def require_reachable(self) -> None:
        """A mistyped bucket must not pass for an empty lake."""
        bucket, _, prefix = self._key.partition("/")
        try:
            with self._explained():
                self.filesystem.call_s3("list_objects_v2", Bucket=bucket, Prefix=prefix, MaxKeys=1)
        except FileNotFoundError:
            raise BenchlakeError(f"The bucket of {self._location} does not exist. Create it first.") from None

    def stamps(self, folder: str) -> dict[str, str]:
        try:
            with self._explained():
                listing = self.filesystem.ls(f"{self._key}/{folder}", detail=True)
        except FileNotFoundError:
            return {}
        return {
            item["name"].removeprefix(f"{self._key}/"): f"{item['size']}-{item.get('ETag')}"
            for item in listing
            if item["type"] == "file" and not item["name"].rsplit("/", 1)[-1].startswith(".")
        }

    def read(self, path: str) -> bytes:
        with self._explained():
            data = bytes(self.filesystem.cat_file(f"{self._key}/{path}"))
        refuse_pointer(self.url(path), data)
        return data

    def read_many(self, paths: Sequence[str]) -> dict[str, bytes]:
        if not paths:
            return {}
        keys = [f"{self._key}/{path}" for path in paths]
        with self._explained():
            results = self.filesystem.cat_ranges(keys, None, None, on_error="return")
            for result in results:
                if isinstance(result, Exception) and not isinstance(result, FileNotFoundError):
                    raise result
        return {path: data for path, data in zip(paths, results, strict=True) if isinstance(data, bytes)}

    def write(self, path: str, data: bytes) -> None:
        with self._explained():
            self.filesystem.pipe_file(f"{self._key}/{path}", data)

    def exists(self, path: str) -> bool:
        with self._explained():
            return bool(self.filesystem.exists(f"{self._key}/{path}"))

    def delete(self, path: str) -> None:
        with self._explained():
            self.filesystem.rm_file(f"{self._key}/{path}")

    def url(self, path: str) -> str:
        return f"{self._location}/{path}"

    @contextmanager
    def _explained(self) -> Iterator[None]:
        from botocore.exceptions import BotoCoreError, ClientError

        try:
            yield
        except FileNotFoundError:
            raise
        except (OSError, BotoCoreError, ClientError) as error:
            raise BenchlakeError(
                f"Cannot use {self._location}: {error}. "
                "Check the AWS credentials and, for another provider, AWS_ENDPOINT_URL."
            ) from None
