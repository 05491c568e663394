"""Redraw the pictures of the worked examples: `python scripts/docs_pictures.py`.

The tests run the pages, so nothing is replaced unless all that the pages claim holds.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).parent.parent

with tempfile.TemporaryDirectory() as folder:
    pages = ["tests/test_docs.py", "-k", "docs/examples/", "--basetemp", folder]
    subprocess.run([sys.executable, "-m", "pytest", "-q", *pages], cwd=ROOT, check=True)
    for picture in Path(folder).rglob("*.png"):
        few_colours = Image.open(picture).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
        few_colours.save(ROOT / "docs" / "images" / picture.name, optimize=True)
