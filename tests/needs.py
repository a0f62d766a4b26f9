"""What pip cannot install. CI must have it; elsewhere the test is skipped."""

import os
import shutil

import pytest

from reportgen import InputError
from reportgen.output.pdf import load_weasyprint


def _missing(name):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


def program(name):
    return shutil.which(name) or _missing(name)


def pango():
    try:
        load_weasyprint()
    except InputError:
        _missing("Pango")
