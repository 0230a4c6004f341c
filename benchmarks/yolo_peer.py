"""Export YOLO26n-cls, the speed peer, as an int8 .tflite. Its weights are random: only time and size count.

Ultralytics is AGPL, so this runs in an environment of its own: see benchmarks/frontier.py.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from stock_export import export_int8

SIZE = 224


def main(destination: Path) -> None:
    with tempfile.TemporaryDirectory() as settings:
        os.environ |= {"YOLO_OFFLINE": "true", "YOLO_CONFIG_DIR": settings}
        from ultralytics.nn.tasks import ClassificationModel

        torch.manual_seed(0)
        model = ClassificationModel("yolo26n-cls.yaml", nc=3, verbose=False)
        pixels = np.random.default_rng(0).integers(0, 256, (8, SIZE, SIZE, 3), np.uint8)
        # Real batch statistics keep the activations in a range that quantises as a trained model's would.
        for layer in model.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.momentum = 1.0
        model.train()(torch.tensor(pixels).permute(0, 3, 1, 2) / 255)
        model.model[-1].export = True
        export_int8(model.eval().fuse(verbose=False), pixels, destination, lambda images: images / 255)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
