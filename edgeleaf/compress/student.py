"""Training the student: short trials up the ladder, then the full course for the one chosen."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from edgeleaf.compress.ladder import Marks, choose, keeps_up
from edgeleaf.compress.lessons import Lessons
from edgeleaf.console import note
from edgeleaf.data.dataset import Photo
from edgeleaf.imaging import Pixels
from edgeleaf.imaging.camera import degrade
from edgeleaf.imaging.resize import preprocess
from edgeleaf.models.build import Network
from edgeleaf.models.students import Candidate
from edgeleaf.training.calibration import Logits, fit_temperature, unsure_threshold
from edgeleaf.training.inference import outputs_over
from edgeleaf.training.loop import Schedule, fit
from edgeleaf.training.thrift import crop_size, trainee
from edgeleaf.training.validation import validation_photos

_CAMERAS_PER_PHOTO = 2
_CLOSING_SHARE = 0.2  # of the steps, spent at full size and a low rate
_CLOSING_RATE = 0.3


class Course:
    def __init__(self, lessons: Lessons, seed: int, checkpoints: Path, score_mark: str = "") -> None:
        self.lessons, self.seed, self.checkpoints, self.score_mark = lessons, seed, checkpoints, score_mark
        self.val = validation_photos(lessons.dataset)
        self.targets = lessons.dataset.targets(self.val)
        # Validation photos that edgeleaf took from the user's training photos go back once all is chosen.
        self.val_joins = not lessons.dataset.val_is_given
        self.classes = len(lessons.dataset.labels)
        self.photos = len(lessons.train) + min(len(lessons.pool), len(lessons.train) // 2)
        self.steps = lessons.settings.steps_for(self.photos)

    def teach(self, ladder: list[Candidate]) -> tuple[Network, dict[str, Any]]:
        """The finished student, and the record that goes to `student.json`."""
        networks, trials = self._trials(ladder) if len(ladder) > 1 else ({}, {})
        chosen = choose(trials) if trials else ladder[0]
        network = networks.get(chosen) or self._fresh(chosen)
        note(f"Training the student {chosen.model} at {chosen.image_size} px.")
        self._train(network, chosen, "main", 1 - _CLOSING_SHARE)
        if not self.val_joins:
            self._train(network, chosen, "closing", _CLOSING_SHARE)

        logits = self.validation_logits(network, chosen)
        temperature = fit_temperature(np.concatenate(logits), np.tile(self.targets, len(logits)))
        record = asdict(chosen) | self._scores(self.marks(logits))
        record |= {
            "temperature": temperature,
            "threshold": unsure_threshold(logits[0], temperature, self.classes),
        }
        if self.val_joins:
            self._train(network, chosen, "closing", _CLOSING_SHARE)
        rows = [
            asdict(tried) | self._scores(marks) | {"chosen": tried == chosen}
            for tried, marks in trials.items()
        ]
        return network, record | {"trained_on_val": self.val_joins, "ladder": rows}

    def _trials(self, ladder: list[Candidate]) -> tuple[dict[Candidate, Network], dict[Candidate, Marks]]:
        networks, trials = {}, {}
        for candidate in ladder:
            networks[candidate] = network = self._fresh(candidate)
            self._train(network, candidate, "trial", self.lessons.settings.trial_share)
            trials[candidate] = marks = self.marks(self.validation_logits(network, candidate))
            scores = f"{marks.clean.mean():.1%} clean, {marks.camera.mean():.1%} through cameras"
            note(f"Tried {candidate.model}: {scores}{self.score_mark}.")
            if keeps_up(marks, np.ones(len(self.val))):
                break  # not even a flawless model would displace it
        return networks, trials

    def _fresh(self, candidate: Candidate) -> Network:
        return trainee(
            candidate.model, self.classes + 1, candidate.image_size, self.lessons.settings, self.seed
        )

    def _train(self, network: Network, candidate: Candidate, phase: str, share: float) -> None:
        settings, closing = self.lessons.settings, phase == "closing"
        seed = 3 * self.seed + ("trial", "main", "closing").index(phase)
        size = candidate.image_size if closing else crop_size(network, candidate.image_size)
        feed = self.lessons.feed(size, seed, with_val=closing and self.val_joins)
        rate = candidate.rate * (_CLOSING_RATE if closing else 1)
        epoch = math.ceil(self.photos / settings.batch_size)
        schedule = Schedule(math.ceil(self.steps * share), rate, epoch, settings.weight_decay)
        checkpoint = self.checkpoints / f"{candidate.model}-{phase}.safetensors"
        fit(network, feed, schedule, title=f"{candidate.model}, {phase}", checkpoint=checkpoint)

    def validation_logits(self, network: Network, candidate: Candidate) -> list[Logits]:
        """For the clean photos, then for each pass through random cameras. All candidates meet the same."""

        def view(item: tuple[int, Photo]) -> Pixels:
            camera, photo = item
            pixels = self.lessons.pixels[photo]
            if camera:
                pixels = degrade(pixels, np.random.default_rng([camera, int(photo.digest[:12], 16)]))
            return preprocess(pixels, candidate.image_size)

        items = [(camera, photo) for camera in range(1 + _CAMERAS_PER_PHOTO) for photo in self.val]
        return np.split(outputs_over(network, items, view, "Validating"), 1 + _CAMERAS_PER_PHOTO)

    def marks(self, logits: list[Logits]) -> Marks:
        right = np.array([part[:, : self.classes].argmax(axis=1) == self.targets for part in logits], float)
        return Marks(right[0], right[1:].mean(axis=0))

    @staticmethod
    def _scores(marks: Marks) -> dict[str, float]:
        return {"val_accuracy": float(marks.clean.mean()), "val_camera_accuracy": float(marks.camera.mean())}
