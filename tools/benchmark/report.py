"""Writes results.json, report.md and the plots to a folder."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .results import Figure, Row, Section, Table

FORMAT_VERSION = 1

LIMITED = (
    "`≥` marks a figure that the generator limited: the device could have done more. "
    "A ratio with such a figure is a bound (`≥` or `≤`), and one with two says little (`?`)."
)


@dataclass
class Report:
    setting: dict[str, Any]  # When, where and how it was measured.
    warnings: list[str]
    sections: dict[str, Section] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # The reason, by topic.

    @property
    def faults(self) -> list[str]:
        return [fault for section in self.sections.values() for fault in section.faults]

    def write(self, folder: Path) -> None:
        text = json.dumps(self._as_json(), indent=2, ensure_ascii=False)
        (folder / "results.json").write_text(f"{text}\n", encoding="utf-8")
        (folder / "report.md").write_text("\n\n".join(self._blocks()) + "\n", encoding="utf-8")

    def _as_json(self) -> dict[str, Any]:
        return {
            "version": FORMAT_VERSION,
            **self.setting,
            "warnings": self.warnings,
            "skipped": self.skipped,
            "topics": {name: _section_json(section) for name, section in self.sections.items()},
        }

    def _blocks(self) -> list[str]:
        facts = [[f"`{name}`", _flat(value)] for name, value in self.setting.items()]
        blocks = ["# Turnpike benchmark", *(f"**{warning}**" for warning in self.warnings)]
        blocks.append(grid(["Setting", "Value"], facts, padded=False))
        for name, section in self.sections.items():
            blocks += [f"## {name}", section.method]
            blocks += [f"**Failed: {fault}**" for fault in section.faults]
            for table in section.tables:
                blocks += [f"### {table.title}", table_text(table)]
                if table in plotted(section):
                    blocks.append(f"![{table.title}]({plot_name(name, section, table)})")
            blocks += notes(section)
        for name, reason in self.skipped.items():
            blocks += [f"## {name}", f"Skipped: {reason}."]
        return blocks


def plotted(section: Section) -> list[Table]:
    return [
        table
        for table in section.tables
        if table.plot and all(all(row.figures.values()) for row in table.rows)
    ]


def plot_name(topic: str, section: Section, table: Table) -> str:
    number = section.tables.index(table) + 1
    return f"{topic}.svg" if number == 1 else f"{topic}-{number}.svg"


def notes(section: Section) -> list[str]:
    rows = [row for table in section.tables for row in table.rows]
    limited = any(one and one.generator_limited for row in rows for one in row.figures.values())
    return section.caveats + [LIMITED] * limited


def table_text(table: Table) -> str:
    """Markdown, laid out so that it also reads well on a terminal."""
    devices = list(table.rows[0].figures)
    peers = devices[1:]
    ratios = ["Ratio"] if len(peers) == 1 else [f"Ratio to {peer}" for peer in peers]
    aims = ["Target", "Met"] * any(row.own and row.own.target for row in table.rows)

    def cells(row: Row) -> list[str]:
        figures = [str(figure or "failed") for figure in row.figures.values()]
        verdict = _verdict(row.own) if aims else []
        return [row.label, *figures, *(row.ratio_text(peer) for peer in peers), *verdict]

    return grid([table.heading, *devices, *ratios, *aims], [cells(row) for row in table.rows])


def _verdict(figure: Figure | None) -> list[str]:
    if not figure or not figure.target:
        return ["", ""]
    target = f"{figure.target.relation} {figure.target.value:,g} {figure.unit}"
    return [target.rstrip(), "yes" if figure.met else "NO"]


def grid(headings: list[str], rows: list[list[str]], padded: bool = True) -> str:
    widths = [
        max(map(len, column)) if padded else 3 for column in zip(headings, *rows, strict=True)
    ]
    lines = [headings, ["-" * width for width in widths], *rows]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def _flat(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{name}: {inner}" for name, inner in value.items())
    return str(value)


def _section_json(section: Section) -> dict[str, Any]:
    def dashed(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return {name.replace("_", "-"): value for name, value in pairs}

    result = asdict(section, dict_factory=dashed)
    for table, table_json in zip(section.tables, result["tables"], strict=True):
        for row, row_json in zip(table.rows, table_json["rows"], strict=True):
            row_json["ratios"] = row.ratios()
            row_json["met"] = row.own.met if row.own else None
    return result
