"""How a journal of trials becomes winners."""

import json
from pathlib import Path

import pytest
from sylvite_tune.plan import Plan
from sylvite_tune.standings import Standings
from sylvite_tune.trials import Journal

CALLS = {"sum": ["a"], "tiles": ["a"], "apart": ["b"]}
PLAN = Plan("avx2", 1, "", {}, "", ["a", "b"], CALLS, {name: {"k": 1} for name in CALLS}, [])


def standings_after(*wins):
    lines = (f"{name} 0 {json.dumps({'timings': [[9, ratio]]})}\n" * 3 for name, ratio in wins)
    Path("results.txt").write_text("".join(lines))
    return Standings(PLAN, Journal(Path("results.txt")))


def test_the_fastest_of_one_generation_wins():
    standings = standings_after(("sum,k=2", 0.9), ("sum,k=4", 0.5), ("sum,k=8", 0.7))
    assert standings.tuned_knobs() == {"sum": {"k": 4}} and standings.generation == 1


def test_a_later_win_builds_on_an_earlier_one():
    standings = standings_after(("sum,k=2", 0.5), ("tiles,k=3@1", 0.6), ("sum,k=4@2", 0.9))
    assert standings.tuned_knobs() == {"sum": {"k": 4}, "tiles": {"k": 3}}
    assert standings.winners["sum"].ratio == pytest.approx(0.45)


def test_a_win_reopens_only_the_kernels_that_share_its_calls():
    standings = standings_after(("apart,k=2", 0.5), ("tiles,k=3@1", 0.6))
    assert {name: standings.settled_since(name) for name in CALLS} == {
        "sum": 2,
        "tiles": 0,
        "apart": 0,
    }
