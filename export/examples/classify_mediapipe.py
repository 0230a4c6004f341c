"""Classify one photo with MediaPipe, which reads the label names from the model.

MediaPipe reports its use to Google.

pip install mediapipe pillow
python classify_mediapipe.py model.tflite photo.jpg
"""

import json
import sys
import zipfile

import mediapipe as mp
import numpy as np
from PIL import Image, ImageOps


def load_photo(path, size):
    """The whole upright photo, area-averaged to uint8 (1, size, size, 3)."""
    photo = np.asarray(ImageOps.exif_transpose(Image.open(path)).convert("RGB"), np.float32)
    for _ in range(2):  # rows, then columns
        edges = np.linspace(0, len(photo), size + 1, dtype=np.float32)
        overlaps = np.diff(np.clip(edges[:, None] - np.arange(len(photo), dtype=np.float32), 0, 1), axis=0)
        photo = np.tensordot(overlaps * size / len(photo), photo, 1).swapaxes(0, 1)
    return np.ascontiguousarray(photo.round()[None], np.uint8)


model_path, photo_path = sys.argv[1:]
card = json.loads(zipfile.ZipFile(model_path).read("edgeleaf.json"))
if card["stages"]:
    sys.exit(f"Photos must go through this model's {' and '.join(card['stages'])}. Use `edgeleaf predict`.")
if card["format_version"] != 1:
    sys.exit(f"This {card.get('task', 'model')} is not a classifier of format 1, which this example needs.")

# MediaPipe can resize too, but it samples instead of averaging, which makes a large photo look noisy.
image = mp.Image(mp.ImageFormat.SRGB, load_photo(photo_path, card["input_size"])[0])
with mp.tasks.vision.ImageClassifier.create_from_model_path(model_path) as classifier:
    best = classifier.classify(image).classifications[0].categories[0]
print(best.category_name, f"{best.score:.4f}")
