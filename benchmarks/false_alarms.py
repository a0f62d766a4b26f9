"""How often each check alarms on sound data. From the project's root: python -m benchmarks.false_alarms [SETS]"""

import sys
from collections import Counter

from reportgen.results.findings import worst_status
from tests import sound

made, raised = Counter(), Counter()
for seed in range(int(sys.argv[1]) if sys.argv[1:] else 200):
    results = sound.audit(seed)
    made.update(check for check in sound.CHECKS if worst_status(results.findings, check) != "skipped")
    raised.update({finding.check for finding in sound.alarms(results)})
    for finding in sound.alarms(results):
        print(seed, finding, file=sys.stderr)
print("| Check | Data sets on which it was made | Alarms |\n|---|---|---|")
for check in sound.CHECKS:
    print(f"| `{check}` | {made[check]} | {raised[check]} ({raised[check] / max(made[check], 1):.1%}) |")
