"""What every audit has: its scope, findings and verdicts. Each analysis defines its own result."""

from reportgen.results.audit import Evidence, Results, require_audit

__all__ = ["Evidence", "Results", "require_audit"]
