"""Build one table's jobs, audit them, and keep a record of each."""

import time
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

import reportgen

from . import measures, mistakes, panels
from .confirm import RULES, Evidence, confirm
from .jobs import Job, sound_jobs
from .manifest import TABLES


@dataclass
class Record:
    table: str
    model: str
    own: dict[str, Any]  # this benchmark's calculations
    mistake: str = ""
    variant: str = ""
    leak: bool = False
    material: bool = False
    verdict: str = "not run"  # or "raised", with the traceback in `error`
    sound_verdict: str = ""
    reasons: list[str] = field(default_factory=list)
    findings: list[dict[str, Any]] = field(default_factory=list)
    alarms: list[dict[str, Any]] = field(default_factory=list)  # a sound job's, ruled on; or those naming the mistake
    error: str = ""
    seconds: float = 0.0

    @property
    def needless(self) -> list[str]:
        """The checks that alarmed on a sound job with no finding confirmed."""
        confirmed = {alarm["check"] for alarm in self.alarms if alarm["confirmed"]}
        return sorted({alarm["check"] for alarm in self.alarms} - confirmed)


def _audit(job: Job, record: Record) -> list[dict[str, Any]]:
    """Fill in the record, and return the findings that warn or fail."""
    started = time.process_time()
    try:
        results = reportgen.audit(job.function(), job.test.data(), job.train.data(), config=job.config(), windows=32)
    except Exception:
        record.verdict, record.error = "raised", traceback.format_exc()
        return []
    finally:
        record.seconds = time.process_time() - started
    record.verdict, record.reasons = str(results.verdict.model), list(results.verdict.model_reasons)
    for finding in results.findings:
        fields = {key: getattr(finding, key) for key in ("check", "status", "value", "threshold", "reason")}
        record.findings.append(fields | {"subject": finding.subject or ""})
    return [finding for finding in record.findings if finding["status"] in ("warn", "fail")]


def _sound_record(job: Job, evidence: Evidence, audit: bool) -> Record:
    own = measures.summary(job) | {"training_windows": len(job.train.series), "baselines": evidence.baselines()}
    own["confirmable"] = [check for check in RULES if confirm(evidence, check)[0]]
    record = Record(job.test.panel.table.name, job.kind + "+quantiles" * job.quantiles, own)
    for finding in _audit(job, record) if audit else []:
        if finding["check"] in record.reasons:
            confirmed, figures = confirm(evidence, finding["check"], finding["subject"])
            record.alarms.append(finding | {"confirmed": confirmed, "figures": figures})
    return record


def run_table(name: str, folder: Path, kinds: list[str], audit: bool) -> list[Record]:
    """It takes a name, as a table's reader cannot be sent to another process."""
    table = next(own for own in TABLES if own.name == name)
    with threadpool_limits(1):
        jobs = sound_jobs(panels.load(table, folder))
        fitted = measures.fitted_forecasts(jobs[0].train, jobs[0].test)
        records = [_sound_record(job, Evidence(job, fitted), audit) for job in jobs]
        for kind, job, mistake in mistakes.plant(*jobs, TABLES.index(table), kinds):
            sound, moves = records[job is jobs[1]], measures.moves(job, mistake)
            own = measures.summary(mistake.job) | {"moves": moves}
            material = any(abs(move) >= measures.MATERIAL for move in moves.values())
            record = Record(table.name, sound.model, own, kind, mistake.variant, mistake.leak, material)
            record.sound_verdict = sound.verdict
            before = {(f["check"], f["subject"], f["status"]) for f in sound.findings}
            for finding in _audit(mistake.job, record) if audit else []:
                if mistake.named_by(finding["check"], finding["subject"]):
                    again = (finding["check"], finding["subject"], finding["status"]) in before
                    record.alarms.append(finding | {"also_on_sound_job": again})
            records.append(record)
    return records
