"""Classify one photo with TensorFlow's own interpreter.

pip install tensorflow pillow
python classify_tensorflow.py model.tflite photo.jpg
"""

import json
import sys
import zipfile

import numpy as np
import tensorflow as tf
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

interpreter = tf.lite.Interpreter(model_path=model_path)
interpreter.allocate_tensors()
pixels = load_photo(photo_path, card["input_size"])
interpreter.set_tensor(interpreter.get_input_details()[0]["index"], pixels)
interpreter.invoke()
scores = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])[0]
print(card["labels"][scores.argmax()], f"{scores.max():.4f}")
