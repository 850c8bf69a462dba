"""Launches scripts/convert_corpora.py, which turns public corpora into corpus records."""

import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    script = Path(__file__).parents[1] / "scripts" / "convert_corpora.py"
    sys.path.insert(0, str(script.parent))  # as Python does, so that it finds its own modules
    runpy.run_path(str(script), run_name="__main__")
