"""Results to an archive's envelope and members, and back. A new field, check or analysis changes nothing here."""

import io
import json
import math
from collections.abc import Callable
from dataclasses import fields, replace
from itertools import count
from typing import Any

import cattrs
import numpy as np

from reportgen.analyses.registry import ANALYSES, CHECKS, is_known
from reportgen.archive import container, legacy
from reportgen.config import Config, Settings
from reportgen.data.npz import read_header
from reportgen.data.typed import structure
from reportgen.errors import InputError, brief
from reportgen.models.description import Gap
from reportgen.provenance import Provenance
from reportgen.records import Array, record
from reportgen.results import Evidence, Results
from reportgen.results.audit import Unread
from reportgen.results.findings import Finding
from reportgen.results.scope import Scope
from reportgen.results.verdict import Conclusion, Verdict
from reportgen.verdict.conclusion import conclude

ENVELOPE, CONCLUSION = "audit.json", "conclusion"


@record
class Member:
    version: int = 1  # of its layout
    method: int = 1  # of the computation that made it


@record
class Envelope:
    """What every audit has. Its keys keep their meaning for good, and others may join them."""

    provenance: Provenance
    config: Config
    settings: Settings
    scope: Scope
    verdict: Verdict
    findings: tuple[Finding, ...]
    absent: dict[str, str]
    gaps: dict[str, Gap]
    migrated_from: int | None
    members: dict[str, Member]


SHARED = [field.name for field in fields(Envelope) if field.name != "members"]  # with `Results`
KNOWN = {name: Member(analysis.version, analysis.method) for name, analysis in ANALYSES.items()}
KNOWN[CONCLUSION] = Member()


def pack(results: Results) -> bytes:
    if results.unread:
        return results.unread.archive
    files: dict[str, bytes] = {}
    numbers = count()

    def store(array: Array) -> str:
        name, file = f"arrays/{next(numbers):04}.npy", io.BytesIO()
        np.save(file, array, allow_pickle=False)
        files[name] = file.getvalue()
        return name

    converter = cattrs.Converter()
    converter.register_unstructure_hook(np.ndarray, store)
    converter.register_unstructure_hook(float, float)
    contents = results.analyses | {CONCLUSION: results.conclusion}
    members = {name: Member(KNOWN[name].version, results.methods.get(name, 1)) for name in contents}
    envelope = Envelope(**{name: getattr(results, name) for name in SHARED}, members=members)
    documents = {ENVELOPE: envelope} | {f"members/{name}.json": own for name, own in contents.items()}
    for path, content in documents.items():
        files[path] = json.dumps(converter.unstructure(content), allow_nan=False, separators=(",", ":")).encode()
    return container.zipped(files)


def unpack(packed: bytes, label: str) -> Results:
    written_as, files = container.unzipped(packed, label)

    def load(name: str, _: Any) -> Array:
        shape, dtype = read_header(io.BytesIO(files[name]))
        if dtype.kind not in "fiub" or math.prod(shape) * dtype.itemsize > len(files[name]):
            raise ValueError(f"{name} is not the array of numbers that it claims to be")
        return np.asarray(np.load(io.BytesIO(files[name]), allow_pickle=False))

    def assemble(envelope: Any, member: Callable[[str], Any]) -> Results:
        unknown: set[str] = set()
        results = _results(envelope, member, lambda tree, kind: structure(tree, kind, {np.ndarray: load}, unknown))
        unread = [name for name in envelope["members"] if name not in (*results.analyses, CONCLUSION)]
        unread += [own.check for own in results.findings if not is_known(own)]
        names = tuple(dict.fromkeys([*unread, *sorted(unknown)]))
        return replace(results, unread=Unread(names, packed)) if names else results

    try:
        if written_as < container.FORMAT:
            return legacy.read(json.loads(files["results.json"]), written_as, assemble)
        return assemble(json.loads(files[ENVELOPE]), lambda name: json.loads(files[f"members/{name}.json"]))
    except MemoryError:
        raise
    except Exception as error:  # upgrades trust the JSON, so a wrong one can raise nearly anything
        raise InputError(
            f"{label} does not hold format {written_as} results ({brief(error)}). {container.ANOTHER_COPY}"
        ) from error


def _results(tree: Any, member: Callable[[str], Any], typed: Callable[[Any, Any], Any]) -> Results:
    envelope: Envelope = typed(tree, Envelope)
    stored = {name: own for name, own in envelope.members.items() if name in KNOWN}
    # Sections quote each other and the findings, so if one has changed beyond this release, no section is shown.
    newer = any(own.version > KNOWN[name].version or own.method > KNOWN[name].method for name, own in stored.items())
    if newer or any(own.check in CHECKS and not is_known(own) for own in envelope.findings):
        stored = {}
    analyses: dict[str, Any] = {}
    for name, analysis in ANALYSES.items():
        if name in stored:
            content = member(name)
            for upgrade in analysis.upgrades[stored[name].version - 1 :]:
                upgrade(content)
            analyses |= typed({name: content}, dict[str, analysis.result])  # type: ignore[name-defined]
    shared: dict[str, Any] = {name: getattr(envelope, name) for name in SHARED}
    shared["analyses"] = analyses
    if CONCLUSION in stored:
        conclusion = typed(member(CONCLUSION), Conclusion)
    else:
        evidence = Evidence(**{field.name: shared[field.name] for field in fields(Evidence)})
        conclusion = conclude(evidence, list(envelope.findings) if analyses else [])
    return Results(**shared, conclusion=conclusion, methods={name: stored[name].method for name in analyses})
