"""Launches scripts/convert_corpora.py, which turns public corpora into corpus records."""

import runpy
from pathlib import Path

if __name__ == "__main__":
    script = Path(__file__).parents[1] / "scripts" / "convert_corpora.py"
    runpy.run_path(str(script), run_name="__main__")
