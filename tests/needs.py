"""What the test extra does not install. CI must have it; elsewhere the test is skipped."""

import os
import shutil
from importlib import import_module

import pytest

from reportgen import InputError
from reportgen.output.pdf import load_weasyprint


def _missing(name):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


def program(name):
    return shutil.which(name) or _missing(name)


def optional(module):
    """CI runs the suite without these packages, and then their tests with them, saying so in WITH_TORCH."""
    return import_module(module) if os.environ.get("WITH_TORCH") else pytest.importorskip(module)


def pango():
    try:
        load_weasyprint()
    except InputError:
        _missing("Pango")
