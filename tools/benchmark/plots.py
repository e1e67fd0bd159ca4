"""Draws a table as SVG. The ground is white, so that it also reads on a dark page."""

from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure as Canvas

from .results import SECONDS_IN, Figure, Row, Table

COLOURS = {"Turnpike": "#0b6bcb", "testpmd": "#9aa5b1"}
OTHER_COLOUR = "#d9822b"
INK, FAINT = "#1f2933", "#e4e7eb"
WIDTH_INCHES = 8.5
STYLE = {
    "font.size": 10,
    "text.color": INK,
    "axes.edgecolor": "#9aa5b1",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "figure.constrained_layout.w_pad": 0.15,
    "figure.constrained_layout.h_pad": 0.1,
    "legend.frameon": False,
    "svg.hashsalt": "turnpike",  # Equal figures then give equal files.
}


def draw(table: Table, path: Path) -> None:
    with matplotlib.rc_context(STYLE):
        canvas = Canvas(layout="constrained", facecolor="white")
        axes = canvas.subplots()
        painter = {"bars": _bars, "lines": _lines, "ratios": _ratios}[table.plot or "bars"]
        canvas.set_size_inches(WIDTH_INCHES, painter(axes, table))
        canvas.suptitle(table.title, x=0.018, horizontalalignment="left", fontweight="bold")
        canvas.savefig(path, metadata={"Date": None})


def _series(rows: list[Row]) -> dict[str, list[Figure]]:
    return {
        device: [figure for row in rows if (figure := row.figures[device])]
        for device in rows[0].figures
    }


def _colour(device: str) -> str:
    return COLOURS.get(device, OTHER_COLOUR)


def _legend(axes: Any) -> None:
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, borderaxespad=0)


def _label_rows(axes: Any, rows: list[Row]) -> None:
    axes.set_yticks(range(len(rows)), [row.label for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


# Each painter returns the height that it needs, in inches.
def _bars(axes: Any, table: Table) -> float:
    series = _series(table.rows)
    thickness = 0.8 / len(series)
    for index, (device, figures) in enumerate(series.items()):
        places = [row - 0.4 + (index + 0.5) * thickness for row in range(len(figures))]
        values = [figure.value for figure in figures]
        bars = axes.barh(places, values, thickness * 0.92, color=_colour(device), label=device)
        axes.bar_label(bars, [str(figure) for figure in figures], padding=4, fontsize=9)
        axes.set_xlabel(figures[0].unit)
    _label_rows(axes, table.rows)
    axes.margins(x=0.18)
    axes.grid(axis="x")
    _legend(axes)
    return 1.5 + 0.25 * len(series) * len(table.rows)


def _lines(axes: Any, table: Table) -> float:
    """Rows that are numbers are joined by a line. Others, such as IMIX, stand apart."""
    places = range(len(table.rows))
    joined = [place for place, row in enumerate(table.rows) if row.label[0].isdigit()]
    series = _series(table.rows)
    for device, figures in reversed(series.items()):
        values = [figure.value for figure in figures]
        axes.plot(joined, [values[place] for place in joined], color=_colour(device), linewidth=2)
        axes.plot(places, values, "o", color=_colour(device), label=device)
        axes.set_ylabel(figures[0].unit)
    peer = list(series)[1]
    axes.set_xticks(places, [f"{row.label}\n({row.ratio_text(peer)})" for row in table.rows])
    axes.set_xlabel(f"{table.heading} (and the ratio to {peer})")
    axes.set_ylim(0, 1.08 * max(one.value for figures in series.values() for one in figures))
    axes.margins(x=0.07)
    axes.grid(axis="y")
    _legend(axes)
    return 4.2


def _ratios(axes: Any, table: Table) -> float:
    """Each rate as a share of the peer's. A time is not a share of anything, and is left out."""
    subject, peer = list(table.rows[0].figures)[:2]
    units = [figure.unit for figure in _series(table.rows)[subject]]
    rows = [row for row, unit in zip(table.rows, units, strict=True) if unit not in SECONDS_IN]
    ratios = [row.ratios()[peer] or 0 for row in rows]
    places = range(len(rows))
    axes.barh(places, 1, 0.62, color=FAINT, label=peer)
    bars = axes.barh(places, ratios, 0.62, color=_colour(subject), label=subject)
    axes.bar_label(bars, [row.ratio_text(peer) for row in rows], padding=5, fontweight="bold")
    _label_rows(axes, rows)
    figures = axes.secondary_yaxis("right")
    figures.set_yticks(places, [f"{row.figures[subject]} of {row.figures[peer]}" for row in rows])
    figures.tick_params(length=0, labelsize=9, labelcolor="#52606d")
    figures.spines["right"].set_visible(False)
    axes.set_xlim(0, max(1, *(ratio * 1.2 for ratio in ratios)))
    axes.set_xlabel(f"Share of {peer}'s rate")
    _legend(axes)
    return 1.5 + 0.42 * len(rows)
