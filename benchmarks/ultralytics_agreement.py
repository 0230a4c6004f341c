"""edgeleaf's boxes beside Ultralytics' own, from the same ONNX exports. Needs the `yolo` extra.

python benchmarks/ultralytics_agreement.py PHOTOS

The weights are random, so nothing is downloaded: only the reading of the files counts. Exits with 1 if
a box differs, or if a model that is no detector is accepted.
"""

import argparse
import contextlib
import os
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from edgeleaf.errors import UsageError
from edgeleaf.files import write_json
from edgeleaf.imaging.decode import find_photos
from edgeleaf.imaging.resize import preprocess, resize_area
from edgeleaf.runtime import ultralytics as reader
from edgeleaf.runtime.backends import import_onnxruntime
from edgeleaf.runtime.locator import Locator

SIZE = 160
SHAPES = [(416, 416), (300, 400), (533, 301), (97, 640), (75, 50), (1080, 1920)]
DETECTORS = {
    "yolov8n": ("yolov8n", {}),
    "yolov8n, not square": ("yolov8n", {"imgsz": (128, 192)}),
    "yolov8n, dynamic": ("yolov8n", {"dynamic": True}),
    "yolov8n, with NMS": ("yolov8n", {"nms": True, "agnostic_nms": True}),
    "yolo26n, end to end": ("yolo26n", {"nms": False}),
}
OTHERS = ("yolov8n-cls", "yolov8n-pose", "yolov8n-seg", "yolov8n-obb")
TOLERANCE = 0.01  # pixels of the photo


def exported(name: str, options: dict, pixels: np.ndarray) -> Path:
    from ultralytics import YOLO

    torch.manual_seed(0)
    model = YOLO(f"{name}.yaml")
    # Real batch statistics and wider last layers make an untrained model propose varied boxes.
    for key, layer in model.model.named_modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
        elif isinstance(layer, torch.nn.Conv2d) and layer.bias is not None:
            torch.nn.init.normal_(layer.weight, std=0.15)
            is_box = "cv2" in key
            layer.bias.data = -0.5 * (torch.arange(len(layer.bias)) % 16) if is_box else layer.bias * 0 - 4
    with torch.no_grad():
        model.model.train()(torch.tensor(pixels).permute(0, 3, 1, 2) / 255)
    return Path(model.export(**{"format": "onnx", "imgsz": SIZE, "simplify": False} | options))


def compare(path: Path, photos: list[np.ndarray], size: object) -> dict:
    from ultralytics import YOLO

    ours, theirs = Locator(path), YOLO(path, task="detect")
    counts = {"boxes": 0, "matched": 0, "extra": 0}
    for photo in photos:
        height, width = photo.shape[:2]
        result = theirs.predict(photo[..., ::-1].copy(), imgsz=size, agnostic_nms=True, verbose=False)[0]
        rows = result.boxes.data
        rows = rows[(rows[:, 2:4] > rows[:, :2]).all(dim=1)]  # it keeps boxes that lie wholly on the padding
        found = [
            [
                box.left,
                box.top,
                box.left + box.width,
                box.top + box.height,
                box.score,
                ours.labels.index(box.label),
            ]
            for box in ours.find(photo)
        ]
        found = np.reshape(found, (-1, 6)) * [width, height, width, height, 1, 1]
        same = np.abs(rows.numpy()[:, None] - found).max(axis=2) < TOLERANCE
        counts["boxes"] += len(rows)
        counts["matched"] += int(same.any(axis=1).sum())
        counts["extra"] += int((~same.any(axis=0)).sum())
    return counts


def is_refused(path: Path) -> bool:
    try:
        Locator(path)
    except UsageError:
        return True
    return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    paths = find_photos(parser.parse_args().photos)[: 2 * len(SHAPES)]
    squares = np.stack([preprocess(path, SIZE) for path in paths])
    photos = [
        resize_area(preprocess(path, 416), *shape) for path, shape in zip(paths, 2 * SHAPES, strict=True)
    ]
    destination = Path(__file__).absolute().parent / "results" / "ultralytics_agreement.json"
    import_onnxruntime()  # with its telemetry off
    with tempfile.TemporaryDirectory() as work, contextlib.chdir(work):
        os.environ |= {"YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false", "YOLO_CONFIG_DIR": work}
        detectors = {}
        for title, (name, options) in DETECTORS.items():
            # Ultralytics suppresses nothing after an end-to-end model, so for this check neither do we.
            with patch.object(
                reader, "MAX_OVERLAP", 1 if options.get("nms") is False else reader.MAX_OVERLAP
            ):
                detectors[title] = compare(
                    exported(name, options, squares), photos, options.get("imgsz", SIZE)
                )
        refused = {name: is_refused(exported(name, {}, squares)) for name in OTHERS}
    write_json(
        destination, {"ultralytics": version("ultralytics"), "detectors": detectors, "refused": refused}
    )
    agree = all(0 < row["boxes"] == row["matched"] and not row["extra"] for row in detectors.values())
    sys.exit(not (agree and all(refused.values())))


if __name__ == "__main__":
    main()
