"""What a topic hands back. The JSON, the report and the plots are all made from this."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

Plot = Literal["bars", "lines", "ratios"]

SECONDS_IN = {"µs": 1e-6, "ms": 1e-3, "s": 1.0}


@dataclass(frozen=True)
class Target:
    relation: Literal["≤", "≥"]
    value: float

    def is_met_by(self, value: float) -> bool:
        return value <= self.value if self.relation == "≤" else value >= self.value


@dataclass(frozen=True)
class Figure:
    value: float
    unit: str
    generator_limited: bool = False  # The device could have done more.
    rounds: tuple[float, ...] = ()  # Every value of which this one was the best, or the median.
    quartiles: tuple[float, float] | None = None  # Of the rounds, if this is their median.
    target: Target | None = None

    @classmethod
    def duration(cls, seconds: float, unit: str, target: Target | None = None) -> "Figure":
        return cls(seconds / SECONDS_IN[unit], unit, target=target)

    @property
    def met(self) -> bool | None:
        return self.target.is_met_by(self.value) if self.target else None

    def __str__(self) -> str:
        is_count = isinstance(self.value, int) and not self.unit
        number = f"{self.value:,}" if is_count else significant(self.value)
        text = f"{'≥ ' if self.generator_limited else ''}{number} {self.unit}"
        spread = " to ".join(map(significant, self.quartiles or ()))
        return text.rstrip() + (f" ({spread})" if spread else "")


def significant(value: float) -> str:
    """Three digits, but never an exponent."""
    decimals = sum(value < limit for limit in (99.95, 9.995, 0.9995))
    return f"{value:,.{decimals}f}"


def best_of(figures: Iterable[Figure]) -> Figure:
    """The shortest time, or the highest of anything else."""
    rounds = list(figures)
    choose = min if rounds[0].unit in SECONDS_IN else max
    best = choose(rounds, key=lambda figure: figure.value)
    return replace(best, rounds=best.rounds or tuple(figure.value for figure in rounds))


def median_of(figures: Sequence[Figure]) -> Figure:
    """Of at least two. The generator limited it if it limited most of them."""
    values = tuple(figure.value for figure in figures)
    low, middle, high = statistics.quantiles(values, n=4, method="inclusive")
    limited = 2 * sum(figure.generator_limited for figure in figures) > len(figures)
    return Figure(middle, figures[0].unit, limited, values, (low, high))


@dataclass(frozen=True)
class Row:
    """By device, the subject first and then its peers. A device that failed has None."""

    label: str
    figures: dict[str, Figure | None]

    @property
    def own(self) -> Figure | None:
        return next(iter(self.figures.values()))

    def ratios(self) -> dict[str, float | None]:
        """Of the subject to each peer."""
        (_, own), *peers = self.figures.items()
        return {
            name: own.value / peer.value if own and peer and peer.value else None
            for name, peer in peers
        }

    def ratio_text(self, peer: str) -> str:
        """A figure that the generator limited makes the ratio a bound, and two make it nothing."""
        own, other = self.own, self.figures[peer]
        ratio = self.ratios()[peer]
        if ratio is None or own is None or other is None:
            return "-"
        bound = {(True, False): "≥ ", (False, True): "≤ ", (True, True): "? "}
        return bound.get((own.generator_limited, other.generator_limited), "") + f"{ratio:,.2f}"


@dataclass(frozen=True)
class Table:
    """`bars` and `lines` plot figures of one unit. `ratios` plots rates against the first peer."""

    title: str
    heading: str  # Of the rows' labels.
    rows: list[Row]
    plot: Plot | None = None


@dataclass
class Section:
    method: str  # In Markdown.
    tables: list[Table] = field(default_factory=list)
    # The rest is filled in by the bench.
    caveats: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    seconds: float = 0
