"""Find what MODEL stands for: a .keras file, or an object of the user's own code, named as package.module:name."""

import importlib
import inspect
import os
import re
import sys
from annotationlib import Format
from operator import attrgetter
from pathlib import Path
from typing import Any

from reportgen.data.model_file import INSTALL_TORCH, ModelFile, read_model_file
from reportgen.errors import LOG, InputError, brief, suggest
from reportgen.records import STREAMS

REFERENCE = re.compile(r"((?:[^\W\d]\w*\.)*[^\W\d]\w*):([^\W\d][\w.]*)")


def read_model(model: Any) -> ModelFile | Any:
    """Return the contents of a .keras file, or a live model."""
    if isinstance(model, str | os.PathLike):
        reference = REFERENCE.fullmatch(str(model))
        if reference and Path(model).suffix.lower() != ".keras" and not Path(model).exists():
            model = _provided(*reference.groups())
    return read_model_file(Path(model)) if isinstance(model, str | os.PathLike) else model


def _provided(module_name: str, name: str) -> Any:
    """Import the object. Return it or, if it is a function that needs no arguments, what it returns."""
    here = str(Path.cwd())
    sys.path.insert(0, here)  # as `python -m` does, and an installed command does not
    try:
        importlib.invalidate_caches()
        module = importlib.import_module(module_name)
        first = name.partition(".")[0]
        if not hasattr(module, first):
            public = [known for known in vars(module) if not known.startswith("_")]
            raise InputError(f"The module {module_name} has no {first!r}. {suggest(first, public)}")
        found = attrgetter(name)(module)
        if inspect.isclass(found):
            raise InputError(f"{module_name}:{name} is a class. Name a trained model, or a function that returns one.")
        return found() if _needs_nothing(found) else found
    except InputError:
        raise
    except SystemExit as stop:
        raise InputError(
            f"{module_name}:{name} ends the program as it loads, as sys.exit and argument parsers do. "
            "Move that code under if __name__ == '__main__'."
        ) from stop
    except Exception as error:
        LOG.debug("Importing the model failed", exc_info=True)
        if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(f"{error.name}."):
            raise InputError(f"There is no module {module_name}. Run from its folder, or install it.") from error
        if isinstance(error, ModuleNotFoundError) and error.name == "torch":
            raise InputError(f"{module_name} imports torch. {INSTALL_TORCH}") from error
        raise InputError(
            f"{module_name}:{name} raised {type(error).__name__}: {brief(error)}. Correct that code."
        ) from error
    finally:
        sys.path.remove(here)
        if here not in sys.path:  # the model may import a neighbour later. At the end, it shadows no library
            sys.path.append(here)


def read_signature(function: Any) -> inspect.Signature | None:
    """Annotations are left as text, since they may name what only a type checker imports."""
    try:
        return inspect.signature(function, annotation_format=Format.STRING)
    except TypeError, ValueError:  # compiled code may declare none
        return None


def _needs_nothing(found: Any) -> bool:
    """Tell whether it is a function to call without arguments. One with a stream among its parameters is a model."""
    if not inspect.isroutine(found):
        return False
    if (signature := read_signature(found)) is None:
        return False
    return all(p.default is not p.empty and name not in STREAMS for name, p in signature.parameters.items())
