"""The data sets that come with scikit-learn.

Its files are read directly, because importing it takes longer than auditing them.
"""

from importlib.util import find_spec
from pathlib import Path

import numpy as np

from propfair.instances.arithmetic import Floats

_CELL_MEASURES = (
    "radius,texture,perimeter,area,smoothness,compactness,concavity,concave points,symmetry,"
    "fractal dimension"
)
_COLUMNS = {
    "iris": ["sepal length (cm)", "sepal width (cm)", "petal length (cm)", "petal width (cm)"],
    "wine": [
        *("alcohol", "malic_acid", "ash", "alcalinity_of_ash", "magnesium", "total_phenols"),
        *("flavanoids", "nonflavanoid_phenols", "proanthocyanins", "color_intensity", "hue"),
        *("od280/od315_of_diluted_wines", "proline"),
    ],
    "diabetes": ["age", "sex", "bmi", "bp", "s1", "s2", "s3", "s4", "s5", "s6"],
    "breast-cancer": [
        form.format(measure)
        for form in ("mean {}", "{} error", "worst {}")
        for measure in _CELL_MEASURES.split(",")
    ],
    "digits": [f"pixel_{row}_{column}" for row in range(8) for column in range(8)],
}
_FILES = {"iris": "iris.csv", "wine": "wine_data.csv", "breast-cancer": "breast_cancer.csv"}
BUNDLED = tuple(_COLUMNS)


def load_bundled(name: str) -> tuple[Floats, list[str], list[str] | list[int] | None]:
    """The points as scikit-learn gives them, their column names, and the classes if any."""
    package = find_spec("sklearn")
    assert package is not None and package.origin is not None
    folder, columns = Path(package.origin).parent / "datasets" / "data", _COLUMNS[name]
    if name == "diabetes":
        raw = np.loadtxt(folder / "diabetes_data_raw.csv.gz")
        return (raw - raw.mean(axis=0)) / raw.std(axis=0) / len(raw) ** 0.5, columns, None
    if name == "digits":
        table = np.loadtxt(folder / "digits.csv.gz", delimiter=",")
        return table[:, :-1], columns, table[:, -1].astype(int).tolist()
    first, *lines = (folder / _FILES[name]).read_text(encoding="utf-8").splitlines()
    table, classes = np.loadtxt(lines, delimiter=","), first.split(",")[2:]
    return table[:, :-1], columns, [classes[int(code)] for code in table[:, -1]]
