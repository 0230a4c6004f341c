"""report.html: one file that opens offline, with its plots and photos inside."""

import base64
import io
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, StrictUndefined
from PIL import Image

from edgeleaf.data.dataset import Photo
from edgeleaf.errors import UnreadablePhoto
from edgeleaf.imaging.decode import open_photo
from edgeleaf.measure import plots, tables
from edgeleaf.measure.profiles import Profile
from edgeleaf.measure.shots import Subject
from edgeleaf.measure.sweeps import SWEEPS

GENERATOR = "edgeleaf bench"
THUMBNAIL_SIDE = 224
CONFUSION_CLASSES = 30
SUSPECTS_SHOWN = 24


def render_report(report: tables.Report, profiles: list[Profile], example: Photo | None) -> str:
    """Every name goes through the template's escaping. `example` is shown through each camera."""
    shots = {}
    if example and profiles:
        subject = Subject(example)
        views = profiles + (SWEEPS if report["sweeps"] else [])
        shots = {
            (view.group, view.name): _photo_uri(Image.fromarray(subject.through(view))) for view in views
        }
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        percent=tables.percent,
        number=tables.number,
        typical_ms=tables.typical_ms,
        marked=lambda title: tables.marked(title, report),
        plot=lambda svg: _uri("image/svg+xml", svg.encode()),
        thumbnail=_thumbnail,
        file_name=lambda path: Path(path).name,
    )
    folder = files("edgeleaf.measure")
    return environment.from_string(folder.joinpath("report.html.j2").read_text("utf-8")).render(
        report=report,
        lead=report["models"][0],
        style=folder.joinpath("report.css").read_text("utf-8"),
        tables=tables,
        plots=plots,
        shots=shots,
        confusion=_confusion,
        suspects=report.get("label_errors", [])[:SUSPECTS_SHOWN],
    )


def _confusion(model: dict[str, Any]) -> dict[str, Any]:
    """The matrix with each cell's share of its row. Of many classes, those in the most mistakes."""
    counts = np.array(model["confusion"])
    mistakes = counts.sum(axis=0) + counts.sum(axis=1) - 2 * counts.diagonal()
    shown = np.sort(np.argsort(-mistakes, kind="stable")[:CONFUSION_CLASSES])
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    rows = [
        {
            "label": model["labels"][row],
            "cells": list(zip(counts[row, shown], shares[row, shown], strict=True)),
        }
        for row in shown
    ]
    return {"rows": rows, "is_part": len(shown) < len(counts)}


def _thumbnail(path: str) -> str | None:
    try:
        return _photo_uri(open_photo(path, at_least=THUMBNAIL_SIDE))
    except UnreadablePhoto:  # a suspect photo may have been moved or deleted since training
        return None


def _photo_uri(image: Image.Image) -> str:
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    saved = io.BytesIO()
    image.save(saved, "JPEG", quality=85)
    return _uri("image/jpeg", saved.getvalue())


def _uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"
