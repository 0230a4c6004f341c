from itertools import groupby
from types import SimpleNamespace

import pytest

from edgeleaf.measure import latency
from edgeleaf.measure.hardware import cpu_name, name_in_cpuinfo


@pytest.fixture
def machine(monkeypatch):
    """A clock that moves only when a call says so."""
    state = SimpleNamespace(now=0.0, order=[])
    monkeypatch.setattr(latency, "perf_counter", lambda: state.now)

    def call(name, seconds):
        def run():
            state.order.append(name)
            state.now += seconds()

        return run

    state.call = call
    return state


def test_warm_up_is_left_out(machine):
    costs = iter([2.0])
    figures = latency.interleaved_latency({"a": machine.call("a", lambda: next(costs, 0.001))})
    assert figures["a"]["mean"] == pytest.approx(1)


def test_a_machine_that_slows_down_slows_every_candidate_alike(machine):
    calls = {name: machine.call(name, lambda: 0.001 * (1 + 3 * machine.now)) for name in "ab"}
    figures = latency.interleaved_latency(calls)
    assert figures["a"]["p50"] == pytest.approx(figures["b"]["p50"], rel=0.1)
    assert figures["a"]["p50"] < figures["a"]["p90"] < figures["a"]["p99"]
    assert len(list(groupby(machine.order))) > 10


def test_a_slow_candidate_gets_few_calls_and_a_fast_one_many(machine):
    calls = {"slow": machine.call("slow", lambda: 1.0), "fast": machine.call("fast", lambda: 0.0005)}
    figures = latency.interleaved_latency(calls)
    assert (figures["slow"]["p50"], figures["slow"]["calls"]) == (pytest.approx(1000), 5)
    assert figures["fast"]["calls"] >= 1000


@pytest.mark.parametrize(
    ("cpuinfo", "name"),
    [
        ("model\t\t: 85\nmodel name\t: Intel(R) Xeon(R)\n", "Intel(R) Xeon(R)"),
        ("CPU part\t: 0xd08\nModel\t\t: Raspberry Pi 4 Model B\n", "Raspberry Pi 4 Model B"),
        ("CPU part\t: 0xd0c\n", ""),
    ],
)
def test_the_chip_is_named(cpuinfo, name):
    assert name_in_cpuinfo(cpuinfo) == name
    assert cpu_name()
