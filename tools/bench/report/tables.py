# SPDX-License-Identifier: GPL-2.0-only
"""The tables, as reStructuredText that also reads well on a terminal."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from results import JOBS, OTHER_SIZES, SIZES, SPACED, STANDARD, Results
from tabulate import tabulate  # type: ignore
from targets import Target

PEERS = (
    "ktimer4",
    "ktimer4-loop",
    "ktimer4-loop-slack",
    "ktimer4-batch",
    "ktimer4-dispatch",
    "ktimer4-inproc",
    "ktimer4-inproc-loop",
    "ktimer4-inproc-loop-slack",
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
# These wait in whole milliseconds or jiffies, and so wake less often.
COARSE = ("libuv", "libev", "libevent", "go", "wheel", "timer_list")
KERNEL = ("ktimer4", "hrtimer", "timer_list")
HEAPS = tuple(
    f"{arity}-ary{offset}" for arity in (2, 4, 8) for offset in ("", "-offset")
)
OPERATIONS = ("extend", "earlier", "churn", "arm", "expire")
KERNEL_CALLS = {
    "kernel-init": "init",
    "kernel-arm": "first arm",
    "kernel-extend": "extend",
    "kernel-restart": "start + stop",
    "kernel-stop": "stop",
    "kernel-stop-total": "stop, in all",
}


class Column(NamedTuple):
    title: str
    workload: str
    metric: str = "cost"
    timers: int = STANDARD
    clock: str = "counted"


def number(value: float) -> str:
    if math.isnan(value):
        return "n/a"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def table(
    caption: str, headers: Sequence[str], rows: Iterable[Sequence[str]], text: int = 1
) -> str:
    """The first `text` columns are words, and the others figures."""
    body = list(rows)
    if not body:
        return ""
    align = ["left"] * text + ["right"] * (len(headers) - text)
    grid = tabulate(body, headers, "rst", disable_numparse=True, colalign=align)
    return f"{caption}:\n\n{grid}\n\n"


def grid(
    results: Results, caption: str, subjects: Sequence[str], columns: Sequence[Column]
) -> str:
    """Subjects down and columns across, with the reason for each gap that has one."""
    rows, notes = [], {}
    for subject in subjects:
        values = [
            results.get(c.workload, subject, c.metric, c.timers, c.clock)
            for c in columns
        ]
        for column, value in zip(columns, values, strict=True):
            cell = results.cell(column.clock, column.workload, subject, column.timers)
            if math.isnan(value) and (
                why := results.errors.get(cell) or results.notes.get(cell)
            ):
                notes[subject] = why
        if subject in notes or not all(map(math.isnan, values)):
            rows.append([subject, *map(number, values)])
    text = table(caption, ["subject", *(column.title for column in columns)], rows)
    for subject, why in notes.items():
        text += textwrap.fill(f"{subject}: {why}.", 80) + "\n\n"
    return text


def lateness_unit(results: Results) -> str:
    return "ns" if results.direct else "counts"


def operations(results: Results) -> str:
    text = ""
    for timers in SIZES:
        columns = [Column(name, name, "cost", timers) for name in OPERATIONS]
        columns += [
            Column("wake", "wake", "p50", timers),
            Column("bytes", "memory", "bytes", timers),
        ]
        caption = (
            f"{timers:,} timers; {results.unit('counted')} per operation, "
            f"wake in {lateness_unit(results)}"
        )
        text += grid(results, caption, PEERS, columns)
    columns = [
        Column(name, name, "syscalls") for name in ("extend", "earlier", "churn")
    ]
    columns += [
        Column("arm", "arm-calls", "syscalls"),
        Column("tick", "tickers", "syscalls"),
    ]
    return text + grid(
        results, f"System calls per operation, {STANDARD:,} timers", PEERS, columns
    )


def deferred(results: Results) -> str:
    unit = results.unit("counted")
    lazy = [name for name in PEERS if not math.isnan(results.get("arm-total", name))]
    columns = [
        column
        for name in ("extend", "earlier", "churn", "arm")
        for column in (Column(name, name), Column("in all", f"{name}-total"))
    ]
    columns.insert(2, Column("fresh", "extend-fresh"))
    text = grid(
        results, f"The caller's {unit}, and those in all, per operation", lazy, columns
    )
    text += grid(
        results,
        f"Tickers that come due together, {unit} per tick",
        PEERS,
        [
            Column("take and re-arm", "tickers"),
            Column("in all", "tickers", "total"),
            Column("bytes a timer", "tickers", "bytes"),
        ],
    )
    return text + grid(
        results,
        f"The longest round of a busy event loop, in {lateness_unit(results)}",
        PEERS,
        [Column(f"{STANDARD:,} timers", "hold-up", "held")],
    )


def native(results: Results) -> str:
    columns = [
        Column(f"{name} {timers:,}", name, "cost", timers, "native")
        for name in ("extend", "churn")
        for timers in SIZES
    ]
    text = (
        ""
        if results.direct
        else grid(results, "Native ns per operation", PEERS, columns)
    )
    rows = []
    for name, workload, subject in (
        ("ktimer4 queues, extend", "scale", "ktimer4"),
        ("ktimer4 kernel, start + stop", "kernel-scale", "ktimer4"),
        ("lazy, extend", "scale", "lazy"),
    ):
        for timers in (SIZES[0], STANDARD):
            values = (
                results.get(workload, subject, metric, timers, "native")
                for metric in ("one", "two", "speedup")
            )
            rows.append([name, f"{timers:,}", *map(number, values)])
    for name, subject, clock in (
        ("one queue, threads", "ktimer4", "native"),
        ("one in-process queue, threads", "ktimer4-inproc", "host"),
    ):
        values = (
            results.get("threads", subject, metric, SIZES[0], clock)
            for metric in ("one", "two", "speedup")
        )
        rows.append([name, f"{SIZES[0]:,}", *map(number, values)])
    headers = ["subject", "timers a core", "one core", "two cores", "ratio"]
    return text + table("Million operations a second", headers, rows)


def host(results: Results) -> str:
    if results.direct:
        return ""
    calls = [Column(name, name, clock="host") for name in ("extend", "churn", "arm")]
    whole = [Column(job.removeprefix("gateway-"), job, clock="host") for job in JOBS]
    return grid(
        results, f"On the host, ns per operation, {STANDARD:,} timers", PEERS, calls
    ) + grid(
        results, "On the host, ns of CPU time per packet or message", PEERS, whole
    )


def stalls(results: Results) -> str:
    text = ""
    for workload, when in (
        ("stall", "while all expire"),
        ("stall-adjust", "during a forced adjust"),
        ("stall-close", "during close"),
    ):
        columns = [
            Column(f"{timers:,} timers", workload, "max", timers) for timers in SIZES
        ]
        text += grid(
            results,
            f"Worst lateness {when}, in {lateness_unit(results)}",
            PEERS,
            columns,
        )
    return text


def jobs(results: Results) -> str:
    text = ""
    for job, item in JOBS.items():
        columns = [
            Column(metric, job, metric)
            for metric in ("cost", "p50", "p99", "max", "held")
        ]
        caption = (
            f"{job}; cost in {results.unit('counted')} per {item}, "
            f"the rest in {lateness_unit(results)}"
        )
        text += grid(results, caption, PEERS, columns)
    return text


def sizes(results: Results) -> str:
    figures = [(name, "cost") for name in (*JOBS, "expire")] + [("wake", "p50")]
    counts = sorted((*OTHER_SIZES, STANDARD))
    rows = [
        [name, *(number(results.get(name, "ktimer4", metric, n)) for n in counts)]
        for name, metric in figures
    ]
    caption = (
        f"A default queue by number of timers; {results.unit('counted')} for each "
        f"packet, message or expiry, wake in {lateness_unit(results)}"
    )
    return table(caption, ["figure", *(f"{n:,}" for n in counts)], rows)


def connections(results: Results) -> str:
    return grid(
        results,
        f"How late the silent connections were closed, in {lateness_unit(results)}",
        PEERS,
        [Column(metric, "connections", metric) for metric in ("p50", "p99", "max")],
    )


def sockets(results: Results) -> str:
    return grid(
        results,
        f"A deadline on a TCP socket, in {results.unit('counted')}",
        ("ktimer4", "thread", "io_uring"),
        [
            Column("return after it", "socket-wake", "p50", 1),
            Column("set and remove", "socket-life", "cost", 1),
            Column("extend", "socket-extend", "cost", 1),
            Column("for each receive", "socket-receive", "cost", 1),
        ],
    )


def clocks(results: Results) -> Sequence[str]:
    return ("native",) if results.direct else ("counted", "native")


def kernel(results: Results) -> str:
    text = ""
    for clock in clocks(results):
        rows = [
            [
                subject,
                f"{timers:,}",
                *(
                    number(results.get(call, subject, "cost", timers, clock))
                    for call in KERNEL_CALLS
                ),
            ]
            for timers in SIZES
            for subject in KERNEL
        ]
        text += table(
            f"Kernel timers, {results.unit(clock)} per operation",
            ["subject", "timers", *KERNEL_CALLS.values()],
            rows,
        )
    return text


def callbacks(results: Results) -> str:
    unit = results.unit("counted")
    pushes = [
        Column(f"{title}{timers:,}", workload, "cost", timers)
        for title, workload in (("", "kernel-push"), ("again, ", "kernel-push-again"))
        for timers in SIZES[:2]
    ]
    pushes.append(Column(f"late, {SIZES[1]:,}", "kernel-push-late"))
    subjects = (KERNEL[0], "ktimer4-coarse", *KERNEL[1:], "hrtimer-restart")
    expiries = [
        Column("together", "kernel-burst"),
        Column("in order", "kernel-ordered"),
        Column("scattered", "kernel-scattered"),
        Column("apart", "kernel-spaced", "cost", SPACED),
        Column("apart, with slack", "kernel-slack", "cost", SPACED),
        Column("burst's length", "kernel-burst", "elapsed"),
    ]
    return grid(
        results, f"Push back from now, {unit}, by number of timers", subjects, pushes
    ) + grid(
        results,
        f"Callbacks, {unit} for each; length in {lateness_unit(results)}",
        subjects,
        expiries,
    )


def heap(results: Results) -> str:
    text = ""
    for name in ("push", "rekey"):
        columns = [
            Column(f"ns at {timers:,}", f"heap-{name}", "cost", timers, "native")
            for timers in SIZES
        ]
        if not results.direct:
            columns.append(Column(f"instructions at {STANDARD:,}", f"heap-{name}"))
        text += grid(results, f"The heap alone, one {name}", HEAPS, columns)
    return text


def losses(results: Results) -> str:
    """Every figure at the standard size in which a peer other than the floor is ahead."""
    contests = [Column(name, name) for name in (*OPERATIONS, *JOBS)]
    contests += [
        Column("wake", "wake", "p50"),
        Column("stall", "stall", "max"),
        Column("memory", "memory", "bytes"),
    ]
    contests += [Column(f"{job} p99", job, "p99") for job in JOBS]
    contests += [Column(f"kernel {name}", call) for call, name in KERNEL_CALLS.items()]
    contests += [
        Column(f"{name}, in all", f"{name}-total")
        for name in ("extend", "earlier", "churn", "arm")
    ]
    contests += [
        Column("tickers", "tickers", "total"),
        Column("event loop held up", "hold-up", "held"),
        Column("kernel push from now", "kernel-push"),
        Column("kernel push again", "kernel-push-again"),
        Column("callbacks together", "kernel-burst"),
        Column("callbacks in order", "kernel-ordered"),
        Column("callbacks scattered", "kernel-scattered"),
        Column("callbacks' burst length", "kernel-burst", "elapsed"),
        Column("callbacks apart", "kernel-spaced", timers=SPACED),
        Column("callbacks with slack", "kernel-slack", timers=SPACED),
    ]
    if not results.direct:
        contests += [
            c._replace(title=f"{c.title}, native", clock="native") for c in contests
        ]
    rivals = [
        name for name in (*PEERS, *KERNEL) if not name.startswith(("ktimer4", "lazy"))
    ]

    rows = []
    for c in contests:
        ours = results.get(c.workload, "ktimer4", c.metric, c.timers, c.clock)
        theirs = {
            name: results.get(c.workload, name, c.metric, c.timers, c.clock)
            for name in rivals
        }
        if ahead := sorted(
            (value, name) for name, value in theirs.items() if 0 < value < ours
        ):
            # Rounding saves wake-ups in a job, and spares timer_list any sorting.
            coarse = COARSE if c.workload in JOBS else ("timer_list",)
            ratios = (
                f"{ours / value:.2f} x {name}{' (c)' if name in coarse else ''}"
                for value, name in ahead
            )
            rows.append([c.title, ", ".join(ratios)])
    return table(
        "Where a peer is ahead; (c) saves work by being a millisecond or more coarse",
        ["figure", "ktimer4 takes"],
        rows,
        2,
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
    return table(
        f"Targets, at {STANDARD:,} timers unless stated",
        ["figure", "target", "required", "verdict", "measured"],
        rows,
        4,
    )


def machine(results: Results) -> str:
    names = {
        "processor": "Host",
        "go": "Go",
        "counted": "Counted clock, Linux",
        "native": "Native time, UML",
        "host": "Native time, the host's Linux",
        "direct": "Linux",
    }
    return (
        "".join(f":{names[key]}: {value}\n" for key, value in results.machine.items())
        + "\n"
    )


def sections(results: Results, targets: Sequence[Target]) -> dict[str, str]:
    makers = (
        machine,
        jobs,
        sizes,
        connections,
        sockets,
        operations,
        deferred,
        native,
        host,
        stalls,
        kernel,
        callbacks,
        heap,
        losses,
    )
    return {make.__name__: make(results) for make in makers} | {
        "targets": verdicts(targets)
    }
