"""A sweep's results: its settings ranked by validation, and the winner's test scores."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from statistics import fmean, stdev
from typing import Any

from extsum_jax.evaluation.results import Evaluation
from extsum_jax.rouge.scoring import METRIC_TITLES
from extsum_jax.system.markdown import markdown_table
from extsum_jax.system.terminal import printable

VALIDATION_KEYS = ("rouge1", "rouge2", "words")


@dataclass(frozen=True)
class Outcome:
    """One run's."""

    run: str
    values: dict[str, Any]  # of the varied keys
    seed: int
    state: str = "unfinished"  # or "finished", or "diverged"
    step: int | None = None  # of its best checkpoint
    validation: dict[str, float] = field(default_factory=dict)  # of that checkpoint

    @property
    def score(self) -> float:
        return (self.validation["rouge1"] + self.validation["rouge2"]) / 2


@dataclass(frozen=True)
class Standing:
    """A setting, with its run for each seed. Seeds are averaged, so that a lucky one cannot win."""

    values: dict[str, Any]  # of the keys that differ between settings
    outcomes: list[Outcome]

    @property
    def name(self) -> str:
        return ", ".join(f"{key}={value}" for key, value in self.values.items()) or "the config"

    @property
    def score(self) -> float | None:
        """The mean of validation R-1 and R-2, if all of its runs have finished."""
        is_finished = all(outcome.state == "finished" for outcome in self.outcomes)
        return fmean(outcome.score for outcome in self.outcomes) if is_finished else None

    def row(self) -> list[str]:
        states = [outcome.state for outcome in self.outcomes]
        runs = ", ".join(f"{states.count(state)} {state}" for state in sorted(set(states)))
        if self.score is None:
            return [self.name, runs, "", "", "", ""]
        scores = [outcome.score for outcome in self.outcomes]
        spread = f" ± {stdev(scores):.2f}" if len(scores) > 1 else ""
        rouge1, rouge2, words = (
            fmean(outcome.validation[key] for outcome in self.outcomes) for key in VALIDATION_KEYS
        )
        return [
            *(self.name, runs, f"{self.score:.2f}{spread}"),
            *(f"{rouge1:.2f}", f"{rouge2:.2f}", f"{words:.1f}"),
        ]


@dataclass(frozen=True, repr=False)
class Sweep:
    standings: list[Standing]  # the best first
    validation_documents: int
    tests: list[Evaluation] = field(default_factory=list)  # one for each of the winner's runs

    @property
    def is_finished(self) -> bool:
        states = (outcome.state for each in self.standings for outcome in each.outcomes)
        return "unfinished" not in states

    @property
    def winner(self) -> Standing | None:
        first = self.standings[0]
        return first if self.is_finished and first.score is not None else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "validation_documents": self.validation_documents,
            "standings": [asdict(each) | {"score": each.score} for each in self.standings],
            "winner": self.winner and self.winner.values,
            "tests": [evaluation.to_dict() for evaluation in self.tests],
        }

    def table(self) -> str:
        header = ["Setting", "Runs", "Mean of R-1, R-2", "R-1", "R-2", "Words"]
        rows = [standing.row() for standing in self.standings]
        seeds = ", mean ± standard deviation over seeds" * (len(self.standings[0].outcomes) > 1)
        parts = [
            f"Validation: {self.validation_documents} documents, each run's best checkpoint{seeds}",
            markdown_table([header, *rows]),
        ]
        if winner := self.winner:
            runs = "".join(f"\n  {outcome.run}" for outcome in winner.outcomes)
            parts += [printable(f"Winner: {winner.name}{runs}"), self._test_table(winner)]
        else:
            parts.append("No winner until every run has ended; then run this command again.")
        return "\n\n".join(parts)

    def _test_table(self, winner: Standing) -> str:
        if len(self.tests) == 1:
            return self.tests[0].table()
        results = [evaluation.to_dict() for evaluation in self.tests]
        own, *others = zip(*(each["systems"] for each in results), strict=True)
        rows = [_mean_row("winner", own)]
        rows += [
            _mean_row(f"winner, seed {outcome.seed}", [row])
            for outcome, row in zip(winner.outcomes, own, strict=True)
        ]
        rows += [_mean_row(system[0]["name"], system) for system in others]
        return (
            f"{self.tests[0].setting.title}: {results[0]['documents']} documents, "
            f"mean F1 over {len(own)} seeds\n\n"
            + markdown_table([["System", *METRIC_TITLES.values(), "Words"], *rows])
        )

    def __repr__(self) -> str:
        return self.table()


def standings(outcomes: Sequence[Outcome]) -> list[Standing]:
    """The best first. Settings with a run that is unfinished, or diverged, come last."""
    keys = [key for key in outcomes[0].values if len({repr(o.values[key]) for o in outcomes}) > 1]
    settings: dict[str, Standing] = {}
    for outcome in sorted(outcomes, key=lambda outcome: outcome.seed):
        values = {key: outcome.values[key] for key in keys if key != "seed"}
        settings.setdefault(repr(values), Standing(values, [])).outcomes.append(outcome)
    return sorted(settings.values(), key=lambda each: (each.score is None, -(each.score or 0)))


def _mean_row(name: str, systems: Sequence[dict[str, Any]]) -> list[str]:
    scores = [fmean(system[metric]["mean"] for system in systems) for metric in METRIC_TITLES]
    words = fmean(system["words"] for system in systems)
    return [name, *(f"{score:.2f}" for score in scores), f"{words:.1f}"]
