# SPDX-License-Identifier: GPL-2.0-only
"""Turn a run's raw figures into tables and results.json, and judge the targets."""

import argparse
import json
import math
import statistics
import sys
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from results import Results, load
from tables import sections, verdicts
from targets import Target, targets

GENERATED = (
    ".. SPDX-License-Identifier: GPL-2.0-only\n.. Written by make bench-docs.\n\n"
)


def to_json(results: Results, judged: Sequence[Target]) -> str:
    return json.dumps(
        {
            "machine": results.machine,
            "figures": [
                cell._asdict()
                | {
                    "metric": metric,
                    "median": statistics.median(values),
                    "samples": values,
                }
                for (cell, metric), values in results.samples.items()
            ],
            "notes": [
                cell._asdict() | {"text": text} for cell, text in results.notes.items()
            ],
            "errors": [
                cell._asdict() | {"text": text} for cell, text in results.errors.items()
            ],
            "targets": [
                asdict(t)
                | {"value": None if math.isnan(t.value) else t.value, "met": t.met}
                for t in judged
            ],
        },
        indent=1,
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="report", description=__doc__)
    parser.add_argument(
        "run", type=Path, help="the directory that holds the run's *.txt files"
    )
    parser.add_argument(
        "--docs", type=Path, help="also write the manual's tables here"
    )
    args = parser.parse_args()

    results = load(args.run)
    if not results.samples:
        parser.error(f"no figures in {args.run}")
    judged = list(targets(results))
    texts = sections(results)
    print(*texts.values(), verdicts(judged), sep="", end="")
    (args.run / "results.json").write_text(to_json(results, judged) + "\n")
    print(f"Every figure is in {args.run / 'results.json'}")

    if args.docs:
        args.docs.mkdir(exist_ok=True)
        for name, text in texts.items():
            (args.docs / f"{name}.inc").write_text((GENERATED + text).rstrip() + "\n")

    faults = [
        f"{c.workload} on {c.subject} at {c.timers}: {text}"
        for c, text in results.errors.items()
    ]
    faults += [
        f"required target {t.verdict.lower()}: {t.name}"
        for t in judged
        if t.required and not t.met
    ]
    for fault in faults:
        print(f"bench: {fault}", file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
