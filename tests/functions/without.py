"""Running Python as if some packages were not installed."""

import os
import subprocess
import sys
from pathlib import Path

HIDING = """
import sys
from importlib.machinery import PathFinder

class Hiding(PathFinder):
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        return None if name in {hidden!r} else super().find_spec(name, path, target)

sys.meta_path[sys.meta_path.index(PathFinder)] = Hiding
"""
KERAS_STACK = ("tensorflow", "keras", "base_attentive")


def run_without(hidden, code, **variables):
    """What the code writes to stderr. It must succeed."""
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_BACKEND")} | variables
    environment["PYTHONPATH"] = os.pathsep.join([str(Path(__file__).parents[2]), *sys.path])
    command = [sys.executable, "-c", HIDING.format(hidden=hidden) + code]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stderr
