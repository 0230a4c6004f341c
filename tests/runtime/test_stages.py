"""A locator in front of a plain model, from Python and from the command line."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from edgeleaf import Classifier, predict
from edgeleaf.runtime.boxes import Box
from edgeleaf.runtime.results import View
from edgeleaf.runtime.stages import MAX_LEAVES, Stages
from edgeleaf.runtime.verdict import healthy_classes, photo_scores

COLOURS = {"g": (40, 200, 40), "y": (220, 200, 40), ".": (90, 90, 90)}
KIT = Path(__file__).parents[2] / "export"


def plant(cells, side=60):
    """Nine cells, row by row: g is a green leaf and y a yellow one."""
    grid = np.array([COLOURS[cell] for cell in cells], np.uint8).reshape(3, 3, 3)
    return grid.repeat(side, axis=0).repeat(side, axis=1)


def saved(path, cells, side=60, **options):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(plant(cells, side)).save(path, **options)
    return path


def test_one_sick_leaf_among_healthy_ones_makes_the_photo_sick(by_colour):
    photo = plant("ggg..y.g.")
    assert Classifier(by_colour.model).predict(photo).label == "bean_healthy"
    classifier = Classifier(by_colour.model, locator=by_colour.locator)
    found = classifier.examine(photo)
    assert sorted(leaf.prediction.label for leaf in found.leaves) == [*["bean_healthy"] * 4, "rust"]
    assert (found.prediction.label, found.prediction.unsure) == ("rust", False)
    assert (found.main_leaf.box.left, found.main_leaf.box.top) == pytest.approx((2 / 3, 1 / 3), abs=1e-3)
    assert classifier.predict(photo) == found.prediction
    assert classifier.probabilities(photo[None])[0].tolist() == list(found.prediction.scores.values())


def test_without_a_leaf_the_whole_photo_is_used_and_the_leaves_are_bounded(by_colour):
    classifier, soil = Classifier(by_colour.model, locator=by_colour.locator), plant("." * 9)
    (whole,) = classifier.examine(soil).leaves
    assert (whole.box, whole.prediction) == (None, Classifier(by_colour.model).predict(soil))
    assert len(classifier.examine(plant("g" * 9)).leaves) == MAX_LEAVES < 9
    assert classifier.predict(np.array([[COLOURS["y"]]], np.uint8)).label == "rust"


def test_examining_with_a_plain_model_gives_its_prediction():
    classifier, photo = Classifier(KIT / "golden" / "model.tflite"), KIT / "golden" / "portrait.jpg"
    assert classifier.examine(photo).prediction == classifier.predict(photo)


def test_a_leaf_is_cut_from_the_upright_photo_in_full_detail(by_colour, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6  # shown a quarter turn clockwise
    photo = saved(tmp_path / "large.jpg", "y........", side=700, exif=exif)
    upright, (leaf,) = Stages.open(by_colour.locator).look(photo)
    assert len(upright) / 3 < 200 < 256 == len(leaf.crop)
    assert (leaf.box.left, leaf.box.top) == pytest.approx((2 / 3, 0), abs=1e-3)
    np.testing.assert_allclose(leaf.crop[100, 100], COLOURS["y"], atol=3)


@pytest.mark.parametrize(
    ("leaves", "deciding"),
    [
        ([[0.99, 0, 0], [0.99, 0, 0], [0, 0.9, 0]], [2]),
        ([[0.99, 0, 0], [0.1, 0.1, 0.1]], [0]),  # soil does not count
        ([[0.99, 0, 0], [0.1, 0.45, 0.45]], [1]),  # sick, but of what?
        ([[0, 0.9, 0], [0.1, 0.45, 0.45]], [0]),
        ([[0, 0.9, 0], [0, 0, 0.9], [0.9, 0, 0]], [0, 1]),
        ([[0.5, 0.1, 0], [0.1, 0.1, 0.1]], [0, 1]),
    ],
)
def test_which_leaves_decide(leaves, deciding):
    scores, views = np.float32(leaves), [View(Box(0, 0, 1, 1, 1, "leaf"), None, None, None)] * len(leaves)
    together = photo_scores(scores, views, healthy_classes(["Healthy", "rust", "spot"]), 0.8)
    np.testing.assert_allclose(together, scores[deciding].mean(axis=0), atol=1e-6)


def test_healthy_classes_are_known_by_name():
    labels = ["Potato___healthy", "HEALTHY leaf", "unhealthy", "Not healthy", "non-healthy", "Melon healthy"]
    labels += ["Jamun_healthy", "cannon_healthy", "rust"]
    assert healthy_classes(labels).tolist() == [True, True, False, False, False, True, True, True, False]


def test_json_keeps_its_keys_and_gains_leaves_lesions_and_advice(by_colour, cli, tmp_path):
    sick, soil = saved(tmp_path / "a.png", "g.......y"), saved(tmp_path / "b.png", "." * 9)
    stages = ("--locator", by_colour.locator, "--lesions", by_colour.locator)
    done = cli("predict", by_colour.model, sick, soil, "--format", "json", *stages)
    first, second = map(json.loads, done.out.splitlines())
    assert list(first) == ["path", "label", "confidence", "unsure", "scores", "advice", "leaves", "lesions"]
    assert first["advice"] == "<b>Text</b>\nfor rust"
    by_label = {leaf["label"]: leaf for leaf in first["leaves"]}
    assert (by_label["rust"]["box"]["left"], by_label["bean_healthy"]["advice"]) == (0.6667, None)
    assert len(first["lesions"]) == 2
    assert (second["leaves"], second["lesions"], second["unsure"], second["advice"]) == ([], [], True, None)
    table = cli("predict", by_colour.model, sick, soil, *stages).out
    assert "83% across, 83% down" in table
    assert "no leaf found" in table


def test_an_unsure_guess_gets_no_advice(by_colour, cli, tmp_path):
    Image.new("RGB", (40, 40), (95, 90, 90)).save(tmp_path / "a.png")
    line = json.loads(cli("predict", by_colour.model, tmp_path / "a.png", "--format", "json").out)
    assert (line["label"], line["unsure"], line["advice"]) == ("rust", True, None)


def test_drawings_show_the_boxes_and_replace_nothing(by_colour, cli, tmp_path):
    photos = [saved(tmp_path / name / "leaf.png", "........y", side=200) for name in "ab"]
    mine = saved(tmp_path / "drawn" / "leaf.jpg", "g" * 9)
    before = mine.read_bytes()
    predict(by_colour.model, *photos, locator=by_colour.locator, draw=mine.parent)
    assert sorted(path.name for path in mine.parent.iterdir()) == ["leaf-2.jpg", "leaf-3.jpg", "leaf.jpg"]
    assert mine.read_bytes() == before
    drawn = np.asarray(Image.open(mine.with_name("leaf-2.jpg")))[:600].astype(int)
    changed = np.abs(drawn - plant("........y", 200)).max(axis=2) > 25
    assert changed[450:550, 400:403].any(axis=1).all()
    assert not changed[:380].any()
    inside = cli("predict", by_colour.model, tmp_path, "--draw", tmp_path / "out")
    assert (inside.code, "taken for photos" in inside.err) == (2, True)


@pytest.mark.parametrize("stage", ["locator", "segmenter"])
def test_a_stage_is_refused_as_a_model(stage, by_colour, cli, tmp_path):
    path, photo = getattr(by_colour, stage), saved(tmp_path / "a.png", "g" * 9)
    for done in (cli("predict", path, photo), cli("bench", path, "--out", tmp_path)):
        assert (done.code, f"is a {stage}, not a classifier" in done.err) == (2, True)
    example = [sys.executable, KIT / "examples" / "classify_onnx.py", path, photo]
    assert (
        f"This {stage} is not a classifier" in subprocess.run(example, capture_output=True, text=True).stderr
    )
