"""Output files that are either whole or untouched, and keep their permissions."""

import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path, with the same suffix, that replaces `path` if the block succeeds."""
    target = Path(path).resolve()
    scratch = target.with_name(f".{target.stem}.{uuid.uuid4().hex[:8]}{target.suffix}")
    old = target.stat() if target.exists() else None
    try:
        scratch.touch(0o600 if old else 0o666, exist_ok=False)  # the old file may be private
        yield scratch
        if old:
            with suppress(OSError, AttributeError):  # not everyone may, and Windows cannot
                os.chown(scratch, -1, old.st_gid)
                os.chown(scratch, old.st_uid, -1)
            scratch.chmod(old.st_mode)
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")


def file_stem(name: str) -> str:
    """A name such as "quantile:2/3", as every file system takes it."""
    return re.sub(r"[^\w.+-]", "-", name)
