"""Classify one photo with ONNX Runtime.

pip install onnxruntime pillow
python classify_onnx.py model.onnx photo.jpg
"""

import json
import os
import sys

import numpy as np
from PIL import Image, ImageOps

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # must come before the import
import onnxruntime


def load_photo(path, size):
    """The whole upright photo, area-averaged to uint8 (1, size, size, 3)."""
    photo = np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("RGB"), np.float32)
    for _ in range(2):  # rows, then columns
        edges = np.linspace(0, len(photo), size + 1, dtype=np.float32)
        overlaps = np.diff(np.clip(edges[:, None] - np.arange(len(photo), dtype=np.float32), 0, 1), axis=0)
        photo = np.tensordot(overlaps * size / len(photo), photo, 1).swapaxes(0, 1)
    return np.ascontiguousarray(photo.round()[None], np.uint8)


model_path, photo_path = sys.argv[1:]
session = onnxruntime.InferenceSession(model_path, providers=["CPUExecutionProvider"])
card = json.loads(session.get_modelmeta().custom_metadata_map["edgeleaf"])
if card["stages"]:
    sys.exit(f"Photos must go through this model's {' and '.join(card['stages'])}. Use `edgeleaf predict`.")
if card["format_version"] != 1:
    sys.exit(f"This {card.get('task', 'model')} is not a classifier of format 1, which this example needs.")

pixels = load_photo(photo_path, card["input_size"])
scores = session.run(None, {session.get_inputs()[0].name: pixels})[0][0]
print(card["labels"][scores.argmax()], f"{scores.max():.4f}")
