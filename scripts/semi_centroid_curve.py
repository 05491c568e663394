"""Draw the semi-centroid records against λ: `python scripts/semi_centroid_curve.py`."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

ROOT = Path(__file__).parent.parent

files = sorted((ROOT / "propfair" / "instances" / "records").glob("core-semi-centroid-*.json"))
records = [json.loads(path.read_text(encoding="utf-8")) for path in files]
mixes = [float(record["losses"][0].partition(":")[2]) for record in records]
values = [float(Fraction(record["value"])) for record in records]

figure = Figure(figsize=(6.4, 4), layout="constrained")
axes = figure.subplots()
every = np.linspace(0.001, 1, 400)
axes.plot(every, np.minimum(3, 2 / every), "--", color="#777777", label="published upper bound")
axes.plot(mixes, values, "o-", color="#0072B2", label="records, confirmed by verify")
for mix, value in zip(mixes, values, strict=True):
    above = {"xytext": (0, 7), "textcoords": "offset points", "ha": "center", "size": 8}
    axes.annotate(f"{int(value * 100) / 100:.2f}", (mix, value), **above)
axes.set(xlim=(0, 1), ylim=(1, 3.1), xlabel="λ, the weight of the farthest fellow member")
axes.set(ylabel="core value", title="The semi-centroid core, in one metric")
axes.grid(alpha=0.25)
axes.legend(loc="center left", bbox_to_anchor=(0.02, 0.72))
figure.savefig(ROOT / "docs" / "images" / "semi-centroid-records.png", dpi=110)
