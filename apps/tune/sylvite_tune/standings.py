"""What a run's trials have shown.

A local run climbs: each candidate meets the best knobs so far, of its own kernel and of all the
others, and each win opens a new generation. An export cannot react, so all its trials share one.
"""

from collections import defaultdict
from dataclasses import dataclass
from statistics import geometric_mean

from .build import Knobs
from .plan import Plan
from .trials import Journal, confirmed_ratios


def trial_name(candidate: str, generation: int) -> str:
    return f"{candidate}@{generation}" if generation else candidate


def parse_trial_name(name: str) -> tuple[str, list[str], int]:
    """The kernel, its settings and the generation."""
    candidate, _, generation = name.partition("@")
    kernel, *settings = candidate.split(",")
    return kernel, settings, int(generation or 0)


@dataclass(frozen=True)
class Winner:
    knobs: Knobs
    generation: int
    ratios: dict[str, float]  # Its time on each workload, relative to the start's.

    @property
    def ratio(self) -> float:
        return geometric_mean(self.ratios.values())


class Standings:
    def __init__(self, plan: Plan, journal: Journal) -> None:
        self._plan = plan
        self.winners: dict[str, Winner] = {}
        steps: dict[tuple[int, str], list[Winner]] = defaultdict(list)
        for name, trials in journal.trials.items():
            kernel, settings, generation = parse_trial_name(name)
            if kernel in plan.start and (ratios := confirmed_ratios(trials)):
                knobs = {knob: int(value) for knob, value in (s.split("=") for s in settings)}
                by_workload = dict(zip(plan.workloads_of[kernel], ratios, strict=True))
                steps[generation, kernel].append(Winner(knobs, generation, by_workload))
        for (generation, kernel), rivals in sorted(steps.items()):
            best = min(rivals, key=lambda rival: rival.ratio)
            before = self.winners[kernel].ratios if kernel in self.winners else {}
            ratios_so_far = {w: ratio * before.get(w, 1) for w, ratio in best.ratios.items()}
            self.winners[kernel] = Winner(best.knobs, generation, ratios_so_far)
        self.generation = max(
            (winner.generation + 1 for winner in self.winners.values()), default=0
        )

    def best(self, kernel: str) -> Knobs:
        return self.winners[kernel].knobs if kernel in self.winners else self._plan.start[kernel]

    def tuned_knobs(self) -> dict[str, Knobs]:
        """What a build must be told: the winners, and starting points that stayed unbeaten."""
        return {kernel: self.best(kernel) for kernel in [*self._plan.restarted, *self.winners]}

    def settled_since(self, kernel: str) -> int:
        """The generation since which no kernel that shares a call with this one has changed.

        A slow neighbour hides a candidate's gain, so earlier defeats do not count.
        """
        calls = self._plan.workloads_of
        neighbours = (k for k in self.winners if k != kernel and {*calls[k]} & {*calls[kernel]})
        return max((self.winners[k].generation + 1 for k in neighbours), default=0)
