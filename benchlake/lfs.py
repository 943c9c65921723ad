"""Recognise the small text file that Git LFS leaves in place of a file that it has not downloaded."""

from benchlake.errors import BenchlakeError

_POINTER = b"version https://git-lfs.github.com/spec/"


class LfsPointerError(BenchlakeError):
    def __init__(self, path: object) -> None:
        super().__init__(
            f"{path} is a Git LFS pointer, not the file itself. Run `git lfs install` and `git lfs pull`; "
            "in GitHub Actions, give actions/checkout `lfs: true`."
        )


def refuse_pointer(path: object, start: bytes) -> None:
    if start.startswith(_POINTER):
        raise LfsPointerError(path)
