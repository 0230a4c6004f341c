import math
from pathlib import Path

import pytest

import edgeleaf
from edgeleaf.experiments.plan import Plan
from edgeleaf.experiments.search import Search
from edgeleaf.experiments.space import default_space, parse_space
from edgeleaf.recipes import load_recipe
from edgeleaf.runs import Run


def search_over(*assignments):
    return Search(parse_space(assignments), 0, Plan.load("cpu", None, "student").accepts)


def test_the_best_trial_becomes_a_recipe_and_teachers_train_once(few_leaves, command, options, work):
    result = command("tune", "--trials", "2")
    assert result.code == 0, result.err
    assert (work["scan"], work["cnn7"], work["secnn7"]) == (1, 1, 1)
    assert result.err.count("Training the student") == 2
    (path,) = (options["out"] / "tune").glob("*.toml")
    assert f"--recipe {path}" in result.err

    record = edgeleaf.tune(few_leaves, trials=2, **options)
    best = max(record["trials"], key=lambda trial: trial["score"])
    assert Path(record["recipe"]) == path
    assert load_recipe(path).model_dump() == Run.open(best["run"]).manifest.recipe
    assert record["trials"][0]["settings"] == {}
    assert all(trial["curves"] for trial in record["trials"])
    assert "test" not in {getattr(photo, "split", None) for photo in work}


def test_an_interrupted_search_ends_as_an_unbroken_one_and_prunes(few_leaves, options, monkeypatch):
    calls, interrupt_at = [], None

    def prune_the_third(self, trial, earlier, title):
        calls.append(title)
        if len(calls) == interrupt_at:
            raise KeyboardInterrupt
        return len(earlier) == 2

    def outcome(out):
        record = edgeleaf.tune(few_leaves, recipe=options["recipe"], out=out, model="secnn7", trials=3)
        return [{key: value for key, value in trial.items() if key != "run"} for trial in record["trials"]]

    monkeypatch.setattr(Search, "is_hopeless", prune_the_third)
    unbroken = outcome(options["out"] / "a")
    assert [trial["state"] for trial in unbroken] == ["complete", "complete", "pruned"]
    assert len(calls) == 4 + 4 + 1  # epochs of both folds
    interrupt_at = len(calls) + 7
    with pytest.raises(KeyboardInterrupt):
        outcome(options["out"] / "b")
    assert outcome(options["out"] / "b") == unbroken
    assert len(calls) <= 9 + 9 + 1


def test_only_a_trial_behind_the_median_of_enough_others_is_hopeless():
    def trial(*scores):
        return {"state": "complete", "score": 0.5, "curves": {"fit": dict(zip("12", scores, strict=False))}}

    search, earlier = search_over("epochs=1,2"), [trial(0.5, 0.6), trial(0.5, 0.7), trial(0.5, 0.8)]
    assert search.is_hopeless(trial(0.5, 0.65), earlier, "fit")
    assert not search.is_hopeless(trial(0.1, 0.75), earlier, "fit")
    assert not search.is_hopeless(trial(0.1), earlier, "fit")
    assert not search.is_hopeless(trial(0.1, 0.1), earlier[:2], "fit")


def test_proposals_fit_their_settings_and_close_in_on_the_best():
    search = search_over(
        "student.rate=1e-6..1", "student.soft_share=0..1", "epochs=1..9", "loss=focal,taylor"
    )
    trials = []
    for _ in range(40):
        settings = search.propose(trials)
        load_recipe("cpu", settings)
        score = -abs(math.log10(settings["student.rate"]) + 5)
        ending = {"state": "complete", "score": score} if score > -3 else {"state": "pruned", "score": None}
        trials.append({"settings": settings} | ending)
    assert any(0 < trial["settings"]["student.soft_share"] < 1 for trial in trials)
    assert sum(trial["settings"]["student.rate"] < 1e-4 for trial in trials[20:]) >= 14  # chance gives 7


@pytest.mark.parametrize("recipe", ["cpu", "gpu", "cassava", "secnn"])
@pytest.mark.parametrize("model", ["student", "stack"])
def test_every_default_space_holds_valid_settings(recipe, model):
    plan = Plan.load(recipe, None, model)
    space = default_space(plan.base, model)
    assert space
    assert all(plan.accepts(key, value) for key, values in space.items() for value in values)


def test_values_are_read_as_set_reads_them():
    space = parse_space(
        ["a=1, 2.5,true", "b=leaf-s,3", 'c=["x","y"],[]', "d=../a.onnx,../b.onnx", "e=1e-4..2"]
    )
    assert list(space.values()) == [
        [1, 2.5, True],
        ["leaf-s", 3],
        [["x", "y"], []],
        ["../a.onnx", "../b.onnx"],
        (1e-4, 2),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--space student.rat=1e-4..1e-2", "Did you mean student.rate"),
        ("--space student.soft_share=0..2", "less than or equal to 1"),
        ("--space student.rate=1e-2..1e-4", "the lower first"),
        ("--space teachers.1.model=cnn7,cnn8 --set teachers.1.name=other", "Unknown model"),
        ("--model cnn7", "frozen"),
        ("--trials 0", "1 or more"),
    ],
)
def test_a_mistake_is_named_before_any_work(command, work, arguments, message):
    result = command("tune", *arguments.split())
    assert (result.code, message in result.err) == (2, True), result.err
    assert not work
