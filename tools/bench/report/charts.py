# SPDX-License-Identifier: GPL-2.0-only
"""The charts, as small SVG files that change only when a figure does."""

import math
from collections.abc import Sequence
from pathlib import Path

from matplotlib import rc_context  # type: ignore
from matplotlib.figure import Figure  # type: ignore
from results import JOBS, SIZES, STANDARD, Results
from tables import (
    COARSE,
    HEAPS,
    KERNEL,
    KERNEL_CALLS,
    OPERATIONS,
    PEERS,
    Column,
    lateness_unit,
    number,
)

STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "ktimer4",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.bottom": False,
}
OURS, THEIRS, FLOOR = "#1f6fb2", "#8a8a8a", "#d0d0d0"
ACROSS = 3
# A bar this many times the median would flatten the rest, so it runs off the edge.
OFF_SCALE = 12


def colour(subject: str) -> str:
    if subject.startswith("ktimer4") or subject == "4-ary-offset":
        return OURS
    return FLOOR if subject == "lazy" else THEIRS


def draw(
    results: Results,
    path: Path,
    title: str,
    subjects: Sequence[str],
    panels: Sequence[Column],
) -> None:
    """A panel of labelled bars for each column."""
    down = math.ceil(len(panels) / ACROSS)
    figure = Figure(
        figsize=(9, 0.4 + down * (0.5 + 0.2 * len(subjects))), layout="constrained"
    )
    figure.suptitle(f"{title}; less is better")
    for place, panel in enumerate(panels, 1):
        bars = {
            name: value
            for name in subjects
            if not math.isnan(
                value := results.get(
                    panel.workload, name, panel.metric, panel.timers, panel.clock
                )
            )
        }
        if not bars:
            continue
        middle = sorted(bars.values())[(len(bars) - 1) // 2]
        edge = 1.35 * max(
            value for value in bars.values() if value <= OFF_SCALE * abs(middle)
        )
        axes = figure.add_subplot(down, ACROSS, place, xticks=[], xlim=(0, edge))
        axes.set_title(panel.title, loc="left", fontweight="bold", fontsize=9)
        axes.barh(
            list(bars),
            [min(value, edge) for value in bars.values()],
            color=[colour(name) for name in bars],
        )
        for row, value in enumerate(bars.values()):
            if value > edge:
                axes.text(
                    edge,
                    row,
                    f"{number(value)} \u2192 ",
                    va="center",
                    ha="right",
                    color="white",
                )
            else:
                axes.text(value, row, f" {number(value)}", va="center")
        axes.tick_params(length=0)
        axes.invert_yaxis()
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def draw_all(results: Results, directory: Path) -> None:
    unit = results.unit("counted")
    with rc_context(STYLE):
        draw(
            results,
            directory / "operations.svg",
            f"{STANDARD:,} timers, {unit} per operation",
            PEERS,
            [
                *(Column(name, name) for name in OPERATIONS),
                Column("bytes a timer", "memory", "bytes"),
            ],
        )
        draw(
            results,
            directory / "stall.svg",
            f"A real-time neighbour's worst lateness, in {lateness_unit(results)}",
            [name for name in PEERS if name not in COARSE],
            [
                Column(f"{timers:,} due together", "stall", "max", timers)
                for timers in SIZES
            ],
        )
        draw(
            results,
            directory / "jobs.svg",
            f"Timer cost with interrupts, in {unit}",
            PEERS,
            [Column(f"{job}, per {item}", job) for job, item in JOBS.items()],
        )
        draw(
            results,
            directory / "kernel.svg",
            f"{STANDARD:,} kernel timers, {unit} per operation",
            KERNEL,
            [Column(name, call) for call, name in KERNEL_CALLS.items()],
        )
        draw(
            results,
            directory / "heap.svg",
            "The heap alone, native ns per rekey",
            HEAPS,
            [
                Column(f"{timers:,} timers", "heap-rekey", "cost", timers, "native")
                for timers in SIZES
            ],
        )
