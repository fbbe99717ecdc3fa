# SPDX-License-Identifier: GPL-2.0-only
"""What ktimer4 is held to. A figure that is missing meets no target."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from operator import ge, le, lt

from results import JOBS, SPACED, STANDARD, Results

COMPARISONS = {"<=": le, "<": lt, ">=": ge}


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

    for job, limit in (
        ("gateway", 0.7),
        ("gateway-heartbeat", 0.75),
        ("gateway-herd", 0.95),
    ):
        yield ratio(job, job, limit, "libev", required=strict)
        late = get(job, "ktimer4", "p99")
        yield Target(f"{job}: p99", late, "<", 50_000, counts, strict)
    yield ratio("worker", "worker", 1.0, "lazy")
    yield ratio("mixed", "mixed", 1.0, "libev")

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
        yield ratio("extend", "extend", 0.55, "libev")
        yield ratio(
            "extend, armed lately", "extend-fresh", 0.8, "libev", peer_workload="extend"
        )
        yield ratio("churn", "churn", 1.2, "libev")
    yield ratio("extend, native time", "extend", 0.5, "libev", clock="native")
    yield ratio("churn, native time", "churn", 3, "libev", clock="native")
    yield ratio("earlier", "earlier", 0.5, "libev")
    yield ratio("arm", "arm", 1.25, "libev")
    yield ratio("arm, batch call", "arm", 0.7, "libuv", subject="ktimer4-batch")
    yield ratio("expire", "expire", 1.0, "libev")
    yield ratio("tickers", "tickers", 1.2, "ktimer4-batch")
    yield ratio("tickers, in all", "tickers", 1.2, "ktimer4-batch", metric="total")
    yield ratio("wake", "wake", 1.1, "timerfd", metric="p50")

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
    in_jobs = [get(job, "ktimer4", "held") for job in JOBS]
    held = math.nan if any(map(math.isnan, in_jobs)) else max(in_jobs)
    yield Target("event loop held up, in the jobs", held, "<", 100_000, counts)
    memory = get("memory", "ktimer4", "bytes")
    yield Target("memory", memory, "<=", 64, "bytes a timer", strict)

    yield ratio("kernel extend", "kernel-extend", 0.5, "timer_list")
    yield ratio("kernel stop", "kernel-stop", 0.5, "timer_list")
    yield ratio("kernel start + stop", "kernel-restart", 0.5, "timer_list")
    yield ratio("kernel first arm", "kernel-arm", 1.0, "hrtimer")
    for timers, suffix in ((1_000, ", a thousand"), (STANDARD, "")):
        name = f"kernel push from now{suffix}"
        yield ratio(name, "kernel-push", 0.55, "timer_list", timers=timers)
    yield ratio("callbacks due together", "kernel-burst", 1.75, "hrtimer")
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
