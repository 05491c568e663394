"""The folder in which a sweep keeps its finds, and from which it resumes."""

import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

from propfair.atomic import file_stem, write_text
from propfair.errors import InputError
from propfair.studies.sweep_result import Step, Witnessed

STATE, TABLE, PICTURE = "sweep.state", "sweep.csv", "sweep.png"


class SweepFolder:
    """`request` names everything that a find's value depends on, apart from what is swept."""

    def __init__(self, path: str | os.PathLike[str], request: dict[str, str]) -> None:
        self.path, self._request = Path(path), request
        self.steps: dict[int | str, Step] = {}
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{path} is a file, but a sweep is saved in a folder")
        if not self.path.resolve().parent.is_dir():
            raise InputError(f"cannot write {path}: its folder does not exist")
        if (self.path / STATE).exists():
            self._recover()

    def file(self, at: int | str) -> Path:
        return self.path / f"{f'n{at}' if isinstance(at, int) else file_stem(at)}.json"

    def check_free(self, places: list[int] | list[str]) -> None:
        """Refuse to replace a file that no sweep has written, or that has changed since."""
        files = [self.file(at) for at in places if not self._is_as_saved(at)]
        files += [self.path / name for name in (TABLE, PICTURE) if not self.steps]
        for file in filter(Path.exists, files):
            raise InputError(
                f"{file} is not from this sweep, or has changed since: move it, or choose another "
                "folder"
            )

    def keep(self, steps: list[Step]) -> None:
        """The state comes first: after a kill, it restores a certificate that is missing or old."""
        self.path.mkdir(exist_ok=True)
        earlier = self.steps
        self.steps = earlier | {step.at: step for step in steps}
        changed = [x for x in steps if x.best is not earlier.get(x.at, Step(x.at)).best]
        state = {
            "format": 1,
            "request": self._request,
            "steps": [*map(asdict, self.steps.values())],
            "replacing": [[x.at, _content(self.file(x.at))] for x in changed],
        }
        write_text(self.path / STATE, json.dumps(state))
        for step in steps:
            if step.best and (step in changed or not self.file(step.at).exists()):
                step.save(self.file(step.at))

    def _is_as_saved(self, at: int | str) -> bool:
        best = self.steps.get(at, Step(at)).best
        return best is not None and _content(self.file(at)) == best.file

    def _recover(self) -> None:
        try:
            state = json.loads((self.path / STATE).read_bytes())
            request = dict(state["request"])
            for fields in state["steps"]:
                best = fields["best"] and Witnessed(**fields["best"])
                self.steps[fields["at"]] = Step(**fields | {"best": best})
            unwritten = [
                self.steps[at]
                for at, old in state["replacing"]
                if old is not None and _content(self.file(at)) == old
            ]
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{self.path / STATE} is damaged: choose another folder") from None
        for name in self._request | request:
            if request.get(name) != self._request.get(name):
                raise InputError(
                    f"{self.path} holds a sweep that differs in its {name}: choose another folder. "
                    "One of its finds can be the start (--start)"
                )
        for step in unwritten:
            step.save(self.file(step.at))


def _content(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except (OSError, ValueError):
        return None
