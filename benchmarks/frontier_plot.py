"""Accuracy against latency, one panel for each data set."""

from pathlib import Path

from matplotlib.figure import Figure

COLOURS = {"edgeleaf": "#1b7f3b", "edgeleaf, named": "#7cc08f", "stock": "#b5541c", "stock, small": "#8a8a8a"}


def plot_frontier(results: dict, path: Path) -> None:
    figure = Figure(figsize=(max(6, 2.9 * len(results)), 3.4), layout="constrained")
    panels = figure.subplots(1, len(results), squeeze=False)[0]
    for panel, (name, result) in zip(panels, results.items(), strict=True):
        for model, row in result["models"].items():
            at = row["latency_ms"]
            if "camera" not in row:
                panel.axvline(at, color="#3b6ea5", linestyle=":", label=f"{model} (latency only)")
                continue
            panel.vlines(at, *(100 * end for end in row["camera_interval"]), color=COLOURS[model])
            panel.plot(at, 100 * row["camera"], "o", color=COLOURS[model], label=model)
            panel.plot(at, 100 * row["clean"], "o", color=COLOURS[model], fillstyle="none")
        panel.set(title=name, xlabel="ms a photo, one thread", xlim=(0, None))
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("accuracy, %")
    key = "Filled: through cheap cameras, with its 95% interval. Hollow: clean photos."
    marks = {mark.get_label(): mark for panel in panels for mark in panel.get_legend_handles_labels()[0]}
    figure.legend(handles=marks.values(), loc="outside lower center", ncols=5, title=key)
    figure.savefig(path, dpi=110)
