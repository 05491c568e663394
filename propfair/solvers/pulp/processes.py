"""Solver processes that another thread can end, and that do not outlive this one."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path


class Failed(Exception):
    """A command could not start or ended with an error. The message is its own."""


class Processes:
    """Runs one command at a time in `folder`. With `own_group`, its children end with it."""

    def __init__(self, folder: Path, own_group: bool = False) -> None:
        self.folder, self.own_group = folder, own_group and os.name == "posix"
        self.running: subprocess.Popen[bytes] | None = None
        self.stopped = False
        self.log = folder / "log"

    def run(self, command: list[str]) -> bytes | None:
        """The command's output, or None if it is stopped. Its input stays open."""
        if self.stopped:
            return None
        imports = os.pathsep.join(map(os.path.abspath, sys.path))
        reader, writer = os.pipe()
        with open(reader), open(writer, "w"), self.log.open("wb") as output:
            try:
                self.running = subprocess.Popen(
                    command,
                    cwd=self.folder,
                    env=os.environ | {"TMP": str(self.folder), "PYTHONPATH": imports},
                    stdin=reader,
                    stdout=output,
                    stderr=output,
                    start_new_session=self.own_group,
                )
            except OSError as error:
                raise Failed(f"{command[0]}: {error.strerror}") from error
            _end_when_closed(reader, -self.running.pid if self.own_group else self.running.pid)
            status = self.running.wait()
        if status and not self.stopped:
            last_words = self.log.read_text(errors="replace").strip().rpartition("\n")[2]
            raise Failed(last_words or f"{command[0]} ended with status {status}")
        return None if self.stopped else self.log.read_bytes()

    def stop(self) -> None:
        self.stopped = True
        if (process := self.running) is not None and process.returncode is None:
            if self.own_group:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.kill()


def _end_when_closed(reader: int, owner: int) -> None:
    """Have Linux send a fatal SIGIO to `owner` when the pipe closes, as when we are killed."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # it has ended already
            fcntl.fcntl(reader, fcntl.F_SETOWN, owner)
            fcntl.fcntl(reader, fcntl.F_SETFL, os.O_ASYNC)
