"""`train`: from the user's photos to an ensemble with out-of-fold predictions."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, get_args

from edgeleaf.console import note
from edgeleaf.data.cache import run_pixels
from edgeleaf.data.dataset import Dataset, Split, read_dataset, save_dataset
from edgeleaf.data.load import load_dataset
from edgeleaf.data.sources import list_unlabeled
from edgeleaf.files import fingerprint, write_json
from edgeleaf.models.build import build_network, check_name
from edgeleaf.models.store import teacher_folder
from edgeleaf.models.students import candidates
from edgeleaf.recipes import load_recipe
from edgeleaf.recipes.schema import Recipe
from edgeleaf.runs import Manifest, Run, locked
from edgeleaf.training.device import training_device
from edgeleaf.training.placement import check_folder, default_folder
from edgeleaf.training.teachers import train_teacher

Data = str | Path | Sequence[str | Path]
_LIBRARIES = ("edgeleaf", "torch", "timm", "accelerate", "numpy", "pillow", "ai-edge-litert")


def train(
    data: Data,
    *,
    out: str | Path | None = None,
    recipe: str | Path | None = None,
    settings: Mapping[str, Any] | None = None,
    label_map: str | Path | None = None,
) -> Run:
    """Train the teachers that are missing or out of date, and return the run."""
    with started(data, out, recipe, settings, label_map) as run:
        train_teachers(run)
        return run


@contextmanager
def started(
    data: Data,
    out: str | Path | None,
    recipe_name: str | Path | None,
    settings: Mapping[str, Any] | None,
    label_map: str | Path | None,
    *,
    synthetic: bool = False,
) -> Iterator[Run]:
    """Check everything that can be checked quickly, then create or reopen the run and hold its lock."""
    recipe = load_recipe(recipe_name or ("gpu" if training_device().type == "cuda" else "cpu"), settings)
    student = candidates(recipe.student)[0]
    models = [(teacher.model, teacher.image_size) for teacher in recipe.teachers]
    models.append((student.model, student.image_size))
    for name, _ in models:
        check_name(name)
    list_unlabeled([Path(folder) for folder in recipe.student.unlabeled])
    sources = [Path(source) for source in ([data] if isinstance(data, str | Path) else data)]
    dataset, audit = load_dataset(
        sources, label_map=Path(label_map) if label_map else None, folds=recipe.folds, seed=recipe.seed
    )
    for finding in audit.notes():
        note(finding)
    manifest = Manifest(
        sources=[str(source.resolve()) for source in sources],
        data={split: dataset.fingerprint(split) for split in get_args(Split)},
        recipe=recipe.model_dump(),
        seed=recipe.seed,
        labels=dataset.labels,
        display_names=dataset.display_names,
        libraries={name: version(name) for name in _LIBRARIES},
        synthetic=synthetic,
    )
    folder = default_folder(manifest) if out is None else Path(out)
    check_folder(folder, manifest)
    earlier = Run.open(folder).manifest if (folder / "run.json").is_file() else None
    if earlier is None or earlier.recipe != manifest.recipe or "distill" not in earlier.stages:
        for name, size in models:  # fetches the weights, or fails, before any long work
            build_network(name, len(dataset.labels), image_size=size)
    with locked(folder):
        check_folder(folder, manifest)
        run = _reopened(folder, manifest, dataset)
        write_json(folder / "inspect.json", audit.to_json())
        yield run


def train_teachers(run: Run) -> None:
    recipe, dataset = Recipe(**run.manifest.recipe), read_dataset(run)
    wanted = _teacher_inputs(recipe, dataset)
    for teacher in recipe.teachers:
        stage = f"teacher/{teacher.title}"
        if run.is_current(stage, wanted[stage]):
            note(f"{teacher.title} is already trained.")
            continue
        pixels, checkpoints = run_pixels(run, dataset.subset("train")), run.checkpoints(wanted[stage])
        score = train_teacher(
            teacher, recipe, dataset, pixels, teacher_folder(run, teacher.title), checkpoints
        )
        run.finish(stage, wanted[stage])
        shutil.rmtree(checkpoints, ignore_errors=True)
        note(f"Trained {teacher.title}: {score:.1%} out of fold{run.score_mark}.")
    run.finish("train", fingerprint(wanted))


def _teacher_inputs(recipe: Recipe, dataset: Dataset) -> dict[str, str]:
    shared = (dataset.fingerprint("train"), recipe.seed, recipe.folds, recipe.cache_size)
    return {
        f"teacher/{teacher.title}": fingerprint(shared, teacher.model_dump()) for teacher in recipe.teachers
    }


def _reopened(folder: Path, manifest: Manifest, dataset: Dataset) -> Run:
    """The run with the new data and settings, keeping only the finished stages that they leave valid."""
    run = Run(folder, manifest)
    if (folder / "run.json").is_file():
        earlier = Run.open(folder)
        teachers = _teacher_inputs(Recipe(**manifest.recipe), dataset)
        stale = _stale_stages(earlier, manifest, fingerprint(teachers))
        manifest.stages = {
            stage: inputs
            for stage, inputs in earlier.manifest.stages.items()
            if not stage.startswith(stale)
            and (not stage.startswith("teacher/") or teachers.get(stage) == inputs)
        }
    # Saved first: whatever interrupts us, no stage is ever marked as done for data that it did not see.
    run.save()
    save_dataset(run, dataset)
    return run


def _stale_stages(earlier: Run, manifest: Manifest, teachers: str) -> tuple[str, ...]:
    before, stages = earlier.manifest, ("train", "stack", "distill", "export", "bench")
    if not earlier.is_current("train", teachers):
        return stages
    changed = {split for split in manifest.data if before.data[split] != manifest.data[split]}
    if "val" in changed or before.recipe["tta"] != manifest.recipe["tta"]:
        return stages[1:]
    student = manifest.recipe["student"]
    pool = {"unlabeled", "test"} if student["pseudo_label_test"] or student["unlabeled"] else {"unlabeled"}
    if before.recipe["student"] != student or changed & pool:
        return stages[2:]
    if before.display_names != manifest.display_names:
        return stages[3:]
    return stages[4:] if changed else ()
