"""An array in a .npy file."""

from pathlib import Path

import numpy as np

from propfair.errors import InputError
from propfair.instances.arithmetic import Numbers


def read_array(path: Path) -> Numbers:
    try:
        return np.asarray(np.lib.format.open_memmap(path, mode="r"))  # no pickle is ever loaded
    except (ValueError, EOFError) as error:
        raise InputError(f"{path.name} is not a readable .npy array: {error}") from None
