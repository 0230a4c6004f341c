import json
from pathlib import Path

import edgeleaf
from edgeleaf import pipeline
from edgeleaf.data.synthetic import write_leaves
from edgeleaf.recipes import load_recipe
from edgeleaf.training import stage


def test_the_demo_runs_every_stage_says_synthetic_and_resumes(cli, tiny_recipe, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(stage, "load_recipe", lambda _, changes: load_recipe(tiny_recipe, changes))
    monkeypatch.setattr(pipeline, "write_leaves", lambda folder: write_leaves(folder, per_class=60))
    first = cli("demo")
    assert first.code == 0, first.err
    assert "synthetic" in first.out.lower()
    assert "minutes" in first.err

    run = Path("runs/demo")
    report = json.loads((run / "report.json").read_text())
    accuracy = {model["name"]: model["accuracy"] for model in report["models"]}
    assert min(accuracy[name] for name in ("model.tflite", "model.onnx", "model.xml")) > 0.75
    assert edgeleaf.Classifier(run / "export/model.tflite").card.synthetic

    results = [*run.glob("export/model.*"), *run.glob("report.*"), run / "student.safetensors"]
    written = [path.stat().st_mtime_ns for path in results]
    assert cli("demo").out == first.out
    assert cli("distill").code == cli("export", "--target", "tflite").code == 0
    assert [path.stat().st_mtime_ns for path in results] == written
