"""Score the verdict on real tables. From the project's root: python -m benchmarks.verdicts FOLDER"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path

from .manifest import TABLES
from .mistakes import KINDS
from .run import run_table
from .scores import line, scores


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.verdicts", description=__doc__)
    parser.add_argument("folder", type=Path, help="the tables, named as in manifest.py")
    parser.add_argument("--half", choices=["tuning", "held-out"], default="tuning")
    parser.add_argument("--tables", nargs="+", metavar="NAME", help="only these tables of the half")
    parser.add_argument("--mistakes", nargs="*", choices=KINDS, default=list(KINDS), help="only these; or none")
    parser.add_argument("--json", type=Path, metavar="FILE", help="save every job's findings and calculations")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="tables to run at once")
    parser.add_argument("--no-audit", action="store_true", help="only build the jobs and measure them")
    options = parser.parse_args()

    half = {table.name: table for table in TABLES if table.half == options.half}
    if unknown := [name for name in options.tables or () if name not in half]:
        parser.error(f"not in the {options.half} half: {', '.join(unknown)}. It has {', '.join(half)}")
    if options.jobs < 1:
        parser.error("--jobs must be at least 1")
    if options.json and not options.json.parent.is_dir():
        parser.error(f"there is no folder {options.json.parent}")
    tables = []
    for table in (half[name] for name in dict.fromkeys(options.tables or half)):
        if (options.folder / table.file).is_file():
            tables.append(table.name)
        else:
            print(f"{table.name}: skipped, as {table.file} is missing. Get it from {table.source}")
    if not tables:
        parser.error(f"{options.folder} has none of the tables")

    records = []
    run = partial(run_table, folder=options.folder, kinds=options.mistakes, audit=not options.no_audit)
    with ProcessPoolExecutor(options.jobs) as pool:
        for batch in (pool.map if options.jobs > 1 else map)(run, tables):
            print(*map(line, batch), sep="\n", flush=True)
            records += batch
            if options.json:
                options.json.write_text(json.dumps([asdict(record) for record in records], indent=1, default=float))
    if not options.no_audit:
        seconds = sum(record.seconds for record in records)
        print(f"\nThe {options.half} half: {len(tables)} of {len(half)} tables, {seconds:.0f} CPU seconds of audits\n")
        print(scores(records))


if __name__ == "__main__":
    main()
