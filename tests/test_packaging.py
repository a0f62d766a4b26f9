import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]


@pytest.mark.parametrize(
    ("system", "machine", "python", "has_wheel"),
    [
        ("linux", "x86_64", "3.14", True),
        ("linux", "aarch64", "3.14", True),
        ("darwin", "arm64", "3.14", True),
        ("win32", "AMD64", "3.14", True),
        ("linux", "x86_64", "3.15", False),
        ("linux", "aarch64", "3.15", False),
        ("darwin", "arm64", "3.15", False),
        ("win32", "AMD64", "3.15", False),
        ("darwin", "x86_64", "3.14", False),
        ("win32", "ARM64", "3.14", False),
        ("linux", "ppc64le", "3.14", False),
        ("freebsd14", "amd64", "3.14", False),
    ],
)
def test_tensorflow_is_required_only_where_it_has_a_wheel(system, machine, python, has_wheel):
    environment = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    requirements = map(Requirement, PROJECT["dependencies"])
    required = {each.name for each in requirements if not each.marker or each.marker.evaluate(environment)}
    assert ("tensorflow" in required) == has_wheel
