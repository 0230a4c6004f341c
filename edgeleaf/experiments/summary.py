"""An ablation as a table, a spreadsheet and a plot."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from edgeleaf.console import print_table
from edgeleaf.files import replacing, write_bytes, write_json
from edgeleaf.measure.plots import COLOURS
from edgeleaf.spreadsheet import as_text

# Each figure's heading and format.
_COLUMNS = {
    "accuracy": ("accuracy", ".1%"),
    "accuracy_sd": ("sd", ".1%"),
    "macro_f1": ("macro F1", ".3f"),
    "log_loss": ("log loss", ".3f"),
    "size_kb": ("KB", ",.0f"),
}


def shown(value: Any) -> str:
    """A setting's value, as `--set` takes it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def describe(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={shown(value)}" for key, value in settings.items()) or "the recipe as it is"


def write_summary(folder: Path, record: dict[str, Any]) -> None:
    write_json(folder / "ablation.json", record)
    write_bytes(folder / "ablation.csv", as_csv(record).encode("utf-8-sig"))
    with replacing(folder / "ablation.png") as partial:
        _plot(record).savefig(partial, dpi=150, bbox_inches="tight")


def print_ablation(record: dict[str, Any]) -> None:
    names, rows = _figure_names(record), record["rows"]
    print(_title(record))
    print_table(
        [*rows[0]["settings"], *(_COLUMNS[name][0] for name in names)],
        [
            [
                *map(shown, row["settings"].values()),
                *("failed" if row["failure"] else format(row[name], _COLUMNS[name][1]) for name in names),
            ]
            for row in rows
        ],
    )


def as_csv(record: dict[str, Any]) -> str:
    names, text = _figure_names(record), io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([*map(as_text, record["rows"][0]["settings"]), *names, "split", "failure"])
    for row in record["rows"]:
        settings = (as_text(shown(value)) for value in row["settings"].values())
        writer.writerow([*settings, *map(row.get, names), record["split"], as_text(row["failure"] or "")])
    return text.getvalue()


def _figure_names(record: dict[str, Any]) -> list[str]:
    absent = {"accuracy_sd": len(record["seeds"]) == 1, "size_kb": not record["exported"]}
    return [name for name in _COLUMNS if not absent.get(name)]


def _title(record: dict[str, Any]) -> str:
    form = f"int8 {record['exported']} file" if record["exported"] else "float"
    split = "validation" if record["split"] == "val" else "test"
    seeds = f"mean of {len(record['seeds'])} seeds" if len(record["seeds"]) > 1 else "one seed"
    mark = ", transductive" * record["transductive"]
    return f"{record['model']} ({form}) on {record['photos']:,} {split} photos, {seeds}{mark}"


def _plot(record: dict[str, Any]) -> Figure:
    """A line for each combination, with a large dot at the mean and a small one for each seed."""
    rows = record["rows"]
    figure = Figure(figsize=(6, 0.8 + 0.35 * len(rows)))
    axes = figure.add_subplot()
    for place, row in enumerate(rows):
        if not row["failure"]:
            seeds = [run["accuracy"] for run in row["runs"]]
            axes.plot(seeds, [place] * len(seeds), ".-", color=COLOURS[0], alpha=0.4)
            axes.plot(row["accuracy"], place, "o", color=COLOURS[0])
    labels = [describe(row["settings"]) + " (failed)" * bool(row["failure"]) for row in rows]
    axes.set_yticks(range(len(rows)), labels, parse_math=False)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.set_title(_title(record), fontsize="medium", parse_math=False)
    axes.set_xlabel("Accuracy")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(alpha=0.3)
    return figure
