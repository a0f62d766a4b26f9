"""How often each kind of interval holds the truth. From the project's root: python -m benchmarks.coverage [TRIALS]"""

import sys

from tests.coverage import DESIGNS, coverage

measured = {design: coverage(design, int(sys.argv[1]) if sys.argv[1:] else 2000) for design in DESIGNS}
print(f"| Interval | {' | '.join(DESIGNS)} |\n|{'---|' * (len(DESIGNS) + 1)}")
for kind in measured["short panel"]:
    print(f"| {kind} | {' | '.join(f'{own[kind]:.1%}' if kind in own else '' for own in measured.values())} |")
