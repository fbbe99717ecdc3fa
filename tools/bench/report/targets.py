# SPDX-License-Identifier: GPL-2.0-only
"""What ktimer4 is held to. A figure that is missing meets no target.

A target with two rivals is set against the cheaper.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import ge, le, lt

from results import JOBS, OTHER_SIZES, SPACED, STANDARD, Results

COMPARISONS = {"<=": le, "<": lt, ">=": ge}
LOOP, SLACK = "ktimer4-loop", "ktimer4-loop-slack"
COARSE_RIVALS = ("libev", "wheel")

# The most that each job may cost, in the order of JOBS, against the cheapest rival.
JOB_LIMITS = (
    ("ktimer4", ("wheel-us",), (0.7, 0.75, 1.0, 0.7, 0.9)),
    ("ktimer4", ("ktimer4-inproc",), (1.2, 1.2, 1.2, 1.2, 1.2)),
    (LOOP, ("wheel-us",), (0.5, 0.55, 0.8, 0.6, 0.7)),
    (SLACK, COARSE_RIVALS, (0.5, 0.35, 0.45, 0.8, 0.8)),
)

# What 0.2.0 measured on the counted clock, for the targets that are set against it.
OLD_P99 = (12_897, 11_081, 10_071, 15_196, 13_507)
OLD_JOBS = {
    1: (11_300, 63_900, 64_300, 154_000, 42_900),
    1_000: (79.6, 415, 358, 2_764, 1_213),
    1_000_000: (51.1, 133, 234, 402, 418),
}
OLD_EXPIRE = {1: 12_241, 1_000: 408, STANDARD: 507, 1_000_000: 561}
OLD_WAKE = {1: 6_593, 1_000: 6_761, 1_000_000: 6_932}
OLD_ARM_TOTAL = 441
OLD_QUEUE = (
    ("open and close, no timer", "open", "cost", 68_989),
    ("open and close, one timer", "open-armed", "cost", 125_000),
    ("a queue's memory, no timer", "open", "bytes", 13_148),
    ("a queue's memory, one timer", "open-armed", "bytes", 30_000),
)


@dataclass(frozen=True)
class Target:
    name: str
    value: float
    comparison: str
    limit: float
    unit: str
    required: bool = False

    @property
    def met(self) -> bool:
        return bool(COMPARISONS[self.comparison](self.value, self.limit))

    @property
    def verdict(self) -> str:
        if math.isnan(self.value):
            return "NOT MEASURED"
        return "met" if self.met else "MISSED"


def extreme(
    pick: Callable[[Sequence[float]], float], values: Iterable[float]
) -> float:
    """min() or max(), but NaN if any figure is missing."""
    figures = list(values)
    return math.nan if any(map(math.isnan, figures)) else pick(figures)


def job_targets(results: Results) -> Iterator[Target]:
    get = results.get
    strict = not results.direct
    for subject, rivals, limits in JOB_LIMITS:
        for job, limit in zip(JOBS, limits, strict=True):
            share = get(job, subject) / extreme(min, (get(job, r) for r in rivals))
            unit = f"x {' or '.join(rivals)}"
            yield Target(f"{job}, {subject}", share, "<=", limit, unit, strict)
    late = extreme(max, (get(j, SLACK, "p99") / get(j, "libev", "p99") for j in JOBS))
    yield Target(f"p99 in the worst job, {SLACK}", late, "<=", 1.05, "x libev", strict)


def targets_against_old(results: Results) -> Iterator[Target]:
    get = results.get

    def old(name: str, share: float, limit: float, required: bool = False) -> Target:
        return Target(name, share, "<=", limit, "x 0.2.0", required)

    for job, p99 in zip(JOBS, OLD_P99, strict=True):
        yield old(f"{job}: p99", get(job, "ktimer4", "p99") / p99, 1.0, required=True)
    for name, workload, limit in (
        ("extend", "extend", 41),
        ("extend, armed lately", "extend-fresh", 59),
    ):
        # Interrupts add a fraction of an instruction.
        cost = round(get(workload, "ktimer4"), 0)
        yield Target(name, cost, "<=", limit, "instructions")
    yield old("arm, in all", get("arm-total", "ktimer4") / OLD_ARM_TOTAL, 0.6)
    yield old("expire", get("expire", "ktimer4") / OLD_EXPIRE[STANDARD], 1.1)
    for name, workload, metric, before in OLD_QUEUE:
        yield old(name, get(workload, "ktimer4", metric, 1) / before, 0.5)
    for timers in OTHER_SIZES:
        costs = zip(JOBS, OLD_JOBS[timers], strict=True)
        worst = extreme(max, (get(j, "ktimer4", "cost", timers) / c for j, c in costs))
        expire = get("expire", "ktimer4", "cost", timers) / OLD_EXPIRE[timers]
        wake = get("wake", "ktimer4", "p50", timers) / OLD_WAKE[timers]
        yield old(f"the worst job, at {timers:,}", worst, 1.1)
        yield old(f"expire, at {timers:,}", expire, 1.1)
        yield old(f"wake, at {timers:,}", wake, 1.1)


def loop_targets(results: Results) -> Iterator[Target]:
    get = results.get
    for workload, metric in (("tickers", "total"), ("expire", "cost")):
        for rival in ("ktimer4", "libev"):
            share = get(workload, LOOP, metric) / get(workload, rival, metric)
            yield Target(f"{workload}, {LOOP}", share, "<=", 1.0, f"x {rival}")
    subject = LOOP if results.direct else "ktimer4-inproc-loop"
    for workload, limit in (("extend", 0.5), ("churn", 0.8), ("arm", 0.8)):
        best = extreme(min, (get(workload, r, clock="host") for r in COARSE_RIVALS))
        share = get(workload, subject, clock="host") / best
        name = f"{workload}, one thread, native time"
        yield Target(name, share, "<=", limit, f"x {' or '.join(COARSE_RIVALS)}")


def socket_targets(results: Results) -> Iterator[Target]:
    late = results.get("socket-wake", "ktimer4", "max", 1)
    life = results.get("socket-life", "ktimer4", "cost", 1)
    bound, unbound = (
        round(results.get("socket-extend", subject, "cost", 1), 0)
        for subject in ("ktimer4", "ktimer4-unbound")
    )
    yield Target("socket: return after deadline", late, "<=", 50_000, "counts", True)
    yield Target("socket: bind, arm and delete", life, "<", 5_000, "counts", True)
    yield Target("socket: extend", bound / unbound, "<=", 1.0, "x any channel", True)


def targets(results: Results) -> Iterator[Target]:
    get = results.get
    # A real machine's noise would decide these, so there they are only shown.
    strict = not results.direct
    counts = "ns" if results.direct else "counts"

    def ratio(
        name: str,
        workload: str,
        limit: float,
        peer: str,
        subject: str = "ktimer4",
        metric: str = "cost",
        clock: str = "counted",
        timers: int = STANDARD,
        peer_workload: str = "",
        required: bool = False,
    ) -> Target:
        ours = get(workload, subject, metric, timers, clock)
        theirs = get(peer_workload or workload, peer, metric, timers, clock)
        return Target(name, ours / theirs, "<=", limit, f"x {peer}", required)

    yield from job_targets(results)
    if not results.direct:
        yield from targets_against_old(results)
        yield from socket_targets(results)
    yield from loop_targets(results)

    for name, workload, comparison, limit in (
        ("extend", "extend", "<=", 0),
        ("extend, armed lately", "extend-fresh", "<=", 0),
        ("churn", "churn", "<=", 0),
        ("arm", "arm-calls", "<", 0.001),
        ("earlier", "earlier", "<", 0.001),
        # Any event takes a share of the call that fetches up to 64 of them.
        ("tickers", "tickers", "<", 0.05),
    ):
        calls = get(workload, "ktimer4", "syscalls")
        yield Target(
            f"{name}: system calls", calls, comparison, limit, "per operation", strict
        )

    if not results.direct:
        yield ratio("churn", "churn", 1.2, "libev")
    yield ratio("arm, batch call", "arm", 0.7, "libuv", subject="ktimer4-batch")
    yield ratio("tickers", "tickers", 1.2, "ktimer4-batch")
    yield ratio("tickers, in all", "tickers", 1.2, "ktimer4-batch", metric="total")
    yield ratio("wake", "wake", 1.1, "timerfd", metric="p50")
    yield ratio("wake, at 1", "wake", 1.1, "timerfd", metric="p50", timers=1)
    yield ratio("kt4_wait_fd(), against poll()", "wait-fd", 1.4, "stock", timers=1)
    for timers in (1_000, STANDARD):
        for call in ("extend", "earlier", "churn", "arm", "expire"):
            name = f"{call}, plain, at {timers:,}"
            yield ratio(name, call, 1.0, "timerfd", "ktimer4-plain", timers=timers)

    sizes = ((STANDARD, ""), (1_000_000, ", a million"))
    for timers, suffix in sizes:
        stall = get("stall", "ktimer4", "max", timers)
        yield Target(f"stall{suffix}", stall, "<=", 25_000, counts, strict)
    # One bound for the other stalls, set by timerfd's at the standard size.
    worst = get("stall", "timerfd", "max")
    # The stall in close is the page allocator's, so the module cannot promise its size.
    for name, workload, subject, required in (
        ("stall in a forced adjust", "stall-adjust", "ktimer4-plain", strict),
        ("stall in close", "stall-close", "ktimer4", False),
        ("stall in close, plain", "stall-close", "ktimer4-plain", False),
    ):
        for timers, suffix in sizes:
            stall = get(workload, subject, "max", timers)
            yield Target(name + suffix, stall / worst, "<=", 0.002, "x timerfd", required)

    held = get("hold-up", "ktimer4", "held")
    yield Target("event loop held up", held, "<", 100_000, counts)
    held = extreme(max, (get(job, "ktimer4", "held") for job in JOBS))
    yield Target("event loop held up, in the jobs", held, "<", 100_000, counts)
    for name, workload in (("memory", "memory"), ("memory, with periods", "tickers")):
        memory = get(workload, "ktimer4", "bytes")
        yield Target(name, memory, "<=", 42, "bytes a timer", strict)

    yield ratio("kernel init", "kernel-init", 1.0, "timer_list")
    yield ratio("kernel extend", "kernel-extend", 0.5, "timer_list")
    yield ratio("kernel stop", "kernel-stop", 0.5, "timer_list")
    yield ratio("kernel start + stop", "kernel-restart", 0.5, "timer_list")
    yield ratio("kernel first arm", "kernel-arm", 1.0, "hrtimer")
    for timers, suffix in ((1_000, ", a thousand"), (STANDARD, "")):
        name = f"kernel push from now{suffix}"
        yield ratio(name, "kernel-push", 0.55, "timer_list", timers=timers)
        for name, workload, limit in (
            ("coarse push from now", "kernel-push", 0.55),
            ("coarse push within a jiffy", "kernel-push-again", 1.0),
            ("coarse push after 5 s", "kernel-push-late", 0.55),
        ):
            yield ratio(
                name + suffix,
                workload,
                limit,
                "timer_list",
                subject="ktimer4-coarse",
                timers=timers,
            )
    yield ratio("callbacks due together", "kernel-burst", 1.0, "hrtimer")
    yield ratio("callbacks in order", "kernel-ordered", 1.25, "hrtimer")
    yield ratio("callbacks scattered", "kernel-scattered", 2.5, "hrtimer")
    yield ratio("callbacks apart", "kernel-spaced", 1.6, "hrtimer", timers=SPACED)
    yield ratio(
        "callbacks apart, with slack",
        "kernel-slack",
        0.6,
        "hrtimer",
        timers=SPACED,
        peer_workload="kernel-spaced",
    )

    for name, workload in (
        ("two cores, queues", "scale"),
        ("two cores, kernel", "kernel-scale"),
    ):
        speedup = get(workload, "ktimer4", "speedup", clock="native")
        yield Target(name, speedup, ">=", 1.8, "x one core")
    # User-Mode Linux runs one thread of a process at a time.
    subject = "ktimer4" if results.direct else "ktimer4-inproc"
    speedup = get("threads", subject, "speedup", 1_000, "host")
    yield Target("two threads, one queue", speedup, ">=", 1.5, "x one thread")
