"""Timing that is fair between candidates on a machine whose speed drifts."""

from collections.abc import Callable
from time import perf_counter

import numpy as np

Call = Callable[[], object]

WARM_UP_SECONDS = 0.05
TURN_SECONDS = 0.025


def interleaved_latency(
    calls: dict[str, Call], *, seconds: float = 0.5, min_rounds: int = 5
) -> dict[str, dict[str, float]]:
    """The p50, p90, p99 and mean of each call in ms, and the number of `calls` behind them.

    After a warm-up, the candidates take short turns, so that a busy spell or a hot chip slows all of
    them alike. Each is timed for about `seconds` in all, and over at least `min_rounds` turns.
    """
    for call in calls.values():
        _repeat(call, WARM_UP_SECONDS)
    times: dict[str, list[float]] = {name: [] for name in calls}
    rounds = 0
    while waiting := [name for name in calls if rounds < min_rounds or sum(times[name]) < seconds]:
        first = rounds % len(waiting)
        for name in waiting[first:] + waiting[:first]:
            turn = _repeat(calls[name], TURN_SECONDS)
            # A turn's first call refills the caches that the previous candidate emptied.
            times[name] += turn[1:] or turn
        rounds += 1
    return {name: summarise(taken) for name, taken in times.items()}


def summarise(seconds: list[float]) -> dict[str, float]:
    milliseconds = np.array(seconds) * 1000
    p50, p90, p99 = np.percentile(milliseconds, (50, 90, 99)).tolist()
    return {"p50": p50, "p90": p90, "p99": p99, "mean": float(milliseconds.mean()), "calls": len(seconds)}


def seconds_taken(call: Call) -> float:
    start = perf_counter()
    call()
    return perf_counter() - start


def _repeat(call: Call, seconds: float) -> list[float]:
    """Call at least once, and until `seconds` have passed."""
    deadline = perf_counter() + seconds
    times = [seconds_taken(call)]
    while perf_counter() < deadline:
        times.append(seconds_taken(call))
    return times
