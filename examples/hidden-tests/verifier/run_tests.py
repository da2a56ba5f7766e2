"""Runs every test. The code under test could exit 0 early, so the score is written last."""

import sys
import unittest
from pathlib import Path

sys.path.append(str(Path.cwd()))
result = unittest.TextTestRunner().run(unittest.defaultTestLoader.discover("tests"))
Path("score.txt").write_text("1" if result.testsRun and result.wasSuccessful() else "0")
