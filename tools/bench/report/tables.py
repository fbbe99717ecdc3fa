# SPDX-License-Identifier: GPL-2.0-only
"""The tables, as reStructuredText that also reads well on a terminal."""

import math
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from results import JOBS, OTHER_SIZES, SPACED, STANDARD, Results
from tabulate import tabulate  # type: ignore
from targets import Target

SUBJECTS = (
    "ktimer4",
    "ktimer4-loop",
    "ktimer4-loop-slack",
    "ktimer4-inproc",
    "ktimer4-plain",
    "timerfd",
    "posix",
    "io_uring",
    "libuv",
    "libev",
    "libevent",
    "go",
    "wheel",
    "wheel-us",
    "lazy",
)
ON_HOST = (
    "ktimer4-inproc",
    "ktimer4-inproc-loop",
    "ktimer4-inproc-loop-slack",
    "libev",
    "wheel",
    "wheel-us",
)
KERNEL = ("ktimer4", "ktimer4-coarse", "hrtimer", "timer_list")
# A loss that is smaller than this is not worth a user's attention.
LOSS = 1.1


class Figure(NamedTuple):
    title: str
    workload: str
    metric: str = "cost"
    timers: int = STANDARD


class Table(NamedTuple):
    """The first subject is the one whose losses are listed, under the topic."""

    topic: str
    caption: str  # {work} and {late} stand for the units of cost and of lateness
    subjects: Sequence[str]
    figures: Sequence[Figure]
    clock: str = "counted"

    def get(self, results: Results, figure: Figure, subject: str) -> float:
        return results.get(
            figure.workload, subject, figure.metric, figure.timers, self.clock
        )


def each_job(metric: str) -> list[Figure]:
    return [Figure(job.removeprefix("gateway-"), job, metric) for job in JOBS]


OPERATIONS = [
    *(Figure(name, name) for name in ("extend", "earlier", "churn", "arm", "expire")),
    Figure("wake", "wake", "p50"),
]
KERNEL_CALLS = [
    Figure("set up", "kernel-init"),
    Figure("first arming", "kernel-arm"),
    Figure("extend", "kernel-extend"),
    Figure("stop and start", "kernel-restart"),
    Figure("stop", "kernel-stop"),
]

# Under the name of the file that the manual includes.
TABLES = {
    "jobs": (
        Table("job cost", "{work} per packet or message", SUBJECTS, each_job("cost")),
        Table("job lateness", "99th percentile of lateness, in {late}", SUBJECTS, each_job("p99")),
    ),
    "operations": (
        Table(
            "operation",
            "{work} per operation; wake in {late}, and memory in bytes per timer",
            SUBJECTS,
            [
                *OPERATIONS,
                Figure("beat", "tickers", "total"),
                Figure("memory", "memory", "bytes"),
            ],
        ),
    ),
    "calls": (
        Table(
            "call",
            "{work} per call; lateness in {late}",
            ("ktimer4", "ktimer4-loop", "ktimer4-inproc", "stock"),
            [
                Figure("kt4_sleep() / clock_nanosleep(): lateness", "sleep", "p50", 1),
                Figure("kt4_wait() / read() of a timerfd: lateness", "wait", "p50", 1),
                Figure("kt4_wait_fd() / poll(), when ready", "wait-fd", "cost", 1),
                Figure("kt4_next() / poll(), with nothing due", "idle", "cost", 1),
                Figure("kt4_reset() and kt4_due() / timerfd_settime()", "due", "cost", 1),
                Figure("kt4_query() / timerfd_gettime()", "query", "cost", 1),
                Figure("kt4_watchdog_kick() / timer_settime()", "kick", "cost", 1),
                Figure("open, arm and close a queue / a timerfd", "open-armed", "cost", 1),
                Figure("bytes in that queue", "open-armed", "bytes", 1),
            ],
        ),
    ),
    "sockets": (
        Table(
            "socket",
            "{work} per call; lateness in {late}",
            ("ktimer4", "thread", "io_uring"),
            [
                Figure("lateness of the return", "socket-wake", "p50", 1),
                Figure("set and remove a deadline", "socket-life", "cost", 1),
                Figure("a new deadline for each receive", "socket-receive", "cost", 1),
            ],
        ),
    ),
    "stalls": (
        Table(
            "stall",
            "The longest delay, in {late}",
            SUBJECTS,
            [
                Figure("expiry", "stall", "max"),
                Figure("close", "stall-close", "max"),
                Figure("close a million", "stall-close", "max", 1_000_000),
                Figure("own loop", "hold-up", "held"),
            ],
        ),
    ),
    "kernel": (
        Table(
            "kernel",
            "{work} per operation",
            KERNEL,
            [
                *KERNEL_CALLS,
                Figure("stop, with the adjust", "kernel-stop-total"),
                Figure("push back", "kernel-push"),
                Figure("push back again within a jiffy", "kernel-push-again"),
                Figure("callbacks due together", "kernel-burst"),
                Figure("callbacks 1 ns apart, armed out of order", "kernel-scattered"),
                Figure("callbacks 100 µs apart", "kernel-spaced", "cost", SPACED),
                Figure("callbacks 100 µs apart, 1 ms slack", "kernel-slack", "cost", SPACED),
            ],
        ),
    ),
    "native": (
        Table(
            "native",
            "The library, in ns per operation, packet or message",
            ON_HOST,
            [*(Figure(n, n) for n in ("extend", "churn", "arm")), *each_job("cost")],
            "host",
        ),
        Table("native kernel", "The kernel API, in ns", KERNEL, KERNEL_CALLS, "native"),
    ),
}


def number(value: float) -> str:
    if math.isnan(value):
        return "n/a"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def draw(
    caption: str, headers: Sequence[str], rows: Iterable[Sequence[str]], text: int = 1
) -> str:
    """The first `text` columns are words, and the others figures."""
    body = list(rows)
    if not body:
        return ""
    align = ["left"] * text + ["right"] * (len(headers) - text)
    grid = tabulate(body, headers, "rst", disable_numparse=True, colalign=align)
    return f"{caption}:\n\n{grid}\n\n"


def with_units(results: Results, caption: str) -> str:
    if results.direct:
        return caption.format(work="Nanoseconds", late="ns")
    return caption.format(work="Instructions", late="counts")


def gaps(results: Results, table: Table) -> str:
    """The reason for each missing figure that has one."""
    reasons = {}
    for subject in table.subjects:
        for figure in table.figures:
            cell = results.cell(table.clock, figure.workload, subject, figure.timers)
            why = results.errors.get(cell) or results.notes.get(cell)
            if why and math.isnan(table.get(results, figure, subject)):
                reasons[subject] = why
    return "".join(
        textwrap.fill(f"{subject}: {why}.", 80) + "\n\n" for subject, why in reasons.items()
    )


def compare(results: Results, table: Table) -> str:
    """Subjects go down the page if there are many, and across it otherwise."""
    rows = [["subject", *(figure.title for figure in table.figures)]]
    for subject in table.subjects:
        values = [table.get(results, figure, subject) for figure in table.figures]
        if not all(map(math.isnan, values)):
            rows.append([subject, *map(number, values)])
    if len(rows) > 1 and len(table.subjects) <= len(KERNEL):
        rows[0][0] = "figure"
        rows = [list(column) for column in zip(*rows, strict=True)]
    return draw(with_units(results, table.caption), rows[0], rows[1:])


def sizes(results: Results) -> str:
    rows = [
        [
            figure.title,
            subject,
            *(
                number(results.get(figure.workload, subject, figure.metric, timers))
                for timers in OTHER_SIZES
            ),
        ]
        for figure in OPERATIONS
        for subject in ("ktimer4", "libev", "wheel-us")
    ]
    headers = ["operation", "subject", *(f"{timers:,}" for timers in OTHER_SIZES)]
    return draw("The same by number of timers", headers, rows, 2)


def shown(results: Results, tables: Iterable[Table]) -> list[Table]:
    """On a real machine one clock stands for all, so the others would repeat it."""
    return [t for t in tables if t.clock == "counted" or not results.direct]


def losses_in(results: Results, table: Table) -> Iterator[list[str]]:
    rivals = [s for s in table.subjects if not s.startswith(("ktimer4", "lazy"))]
    for figure in table.figures:
        ours = table.get(results, figure, table.subjects[0])
        theirs = [(table.get(results, figure, rival), rival) for rival in rivals]
        if ahead := [(value, rival) for value, rival in theirs if 0 < value <= ours / LOSS]:
            best, rival = min(ahead)
            yield [table.topic, figure.title, rival, f"{ours / best:.1f}"]


def losses(results: Results) -> str:
    rows = [
        row
        for tables in TABLES.values()
        for table in shown(results, tables)
        for row in losses_in(results, table)
    ]
    return draw(
        "Each figure above in which a default ktimer4 is a tenth or more behind a peer",
        ["table", "figure", "best peer", "ktimer4 / peer"],
        rows,
        3,
    )


def verdicts(targets: Sequence[Target]) -> str:
    rows = [
        [
            t.name,
            f"{t.comparison} {number(t.limit)} {t.unit}",
            "yes" if t.required else "no",
            t.verdict,
            number(t.value),
        ]
        for t in targets
    ]
    return draw(
        f"Targets, at {STANDARD:,} timers unless stated",
        ["figure", "target", "required", "verdict", "measured"],
        rows,
        4,
    )


def machine(results: Results) -> str:
    names = {
        "processor": "Host",
        "host": "The host's Linux",
        "counted": "Linux on the counted clock",
        "native": "User-Mode Linux",
        "direct": "Linux",
        "go": "Go",
    }
    known = [key for key in names if key in results.machine]
    return "".join(f":{names[key]}: {results.machine[key]}\n" for key in known) + "\n"


def sections(results: Results) -> dict[str, str]:
    """The text of each file that the manual includes."""
    texts = {"machine": machine(results)}
    for name, tables in TABLES.items():
        texts[name] = "".join(compare(results, t) for t in shown(results, tables))
        texts[name] += gaps(results, tables[0])
    texts["operations"] += sizes(results)
    return texts | {"losses": losses(results)}
