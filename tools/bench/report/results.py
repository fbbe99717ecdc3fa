# SPDX-License-Identifier: GPL-2.0-only
"""Reads what the bench program printed, and reduces repeats to their median."""

import math
import os
import re
import statistics
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

STANDARD = 100_000
OTHER_SIZES = (1, 1_000, 1_000_000)  # at which a default queue runs the jobs too
SPACED = 2_000  # callbacks, where they are 100 us apart
JOBS = ("gateway", "gateway-heartbeat", "gateway-herd", "worker", "mixed")
ROW = re.compile(r"(\S+) +(\S+) +(\d+) (\w+) +(.+)")


class Cell(NamedTuple):
    clock: str  # counted, native (UML), host (no module) or direct (a real machine)
    workload: str
    subject: str
    timers: int


@dataclass
class Results:
    machine: dict[str, str] = field(default_factory=dict)
    samples: dict[tuple[Cell, str], list[float]] = field(
        default_factory=lambda: defaultdict(list)
    )
    notes: dict[Cell, str] = field(default_factory=dict)
    errors: dict[Cell, str] = field(default_factory=dict)

    @property
    def direct(self) -> bool:
        return "direct" in self.machine

    def cell(self, clock: str, workload: str, subject: str, timers: int) -> Cell:
        """On a real machine, one clock stands in for all."""
        return Cell("direct" if self.direct else clock, workload, subject, timers)

    def get(
        self,
        workload: str,
        subject: str,
        metric: str = "cost",
        timers: int = STANDARD,
        clock: str = "counted",
    ) -> float:
        """A figure, or NaN if there is none to trust."""
        cell = self.cell(clock, workload, subject, timers)
        values = self.samples.get((cell, metric))
        return (
            statistics.median(values)
            if values and cell not in self.errors
            else math.nan
        )

    def read(self, path: Path) -> None:
        clock = path.stem.partition("-")[0]
        for line in path.read_text(errors="replace").splitlines():
            if line.startswith("# kernel "):
                self.machine[clock] = line.removeprefix("# kernel ")
            elif line.startswith("# go"):
                self.machine["go"] = line.removeprefix("# go")
            elif row := ROW.fullmatch(line):
                workload, subject, timers, metric, value = row.groups()
                cell = Cell(clock, workload, subject, int(timers))
                if metric == "note":
                    self.notes[cell] = value
                elif metric == "error":
                    self.errors[cell] = value
                else:
                    self.samples[cell, metric].append(float(value))

    def derive(self) -> None:
        """A job's timer cost is what it adds to the same job without timers."""
        for (cell, metric), values in list(self.samples.items()):
            if metric == "busy" and (
                idle := self.samples.get((cell._replace(subject="none"), metric))
            ):
                self.samples[cell, "cost"] = [
                    value - statistics.median(idle) for value in values
                ]
            elif metric == "two":
                pairs = zip(values, self.samples[cell, "one"], strict=True)
                self.samples[cell, "speedup"] = [two / one for two, one in pairs]


def processor() -> str:
    info = Path("/proc/cpuinfo").read_text()
    fields = dict(re.findall(r"^(.+?)\s*: (.*)$", info, re.MULTILINE))
    name = fields.get("model name", os.uname().machine)
    if "cpu family" in fields:
        name += f" (family {fields['cpu family']}, model {fields['model']})"
    kind = "virtual CPUs" if "hypervisor" in fields.get("flags", "") else "CPUs"
    return f"{name}, {os.cpu_count()} {kind}"


def load(directory: Path) -> Results:
    results = Results(machine={"processor": processor()})
    for path in sorted(directory.glob("*.txt")):
        results.read(path)
    results.derive()
    return results
