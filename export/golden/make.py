"""Write the golden files in this folder. Run it again only when the contract changes."""

import tempfile
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import nn

from edgeleaf.data.synthetic import write_leaves
from edgeleaf.exporters.calibration import full_ranges
from edgeleaf.exporters.converter import Int8Plan, Scores
from edgeleaf.exporters.onnx import OnnxConverter
from edgeleaf.exporters.openvino import OpenVinoConverter
from edgeleaf.exporters.tflite import TFLiteConverter
from edgeleaf.files import write_bytes, write_json
from edgeleaf.imaging.decode import find_photos, open_photo
from edgeleaf.imaging.resize import preprocess
from edgeleaf.runtime.backends import open_backend
from edgeleaf.runtime.card import ModelCard

HERE = Path(__file__).parent
CARD = ModelCard(
    labels=["rust", "healthy", "leaf blight"],  # not sorted, to catch a port that sorts them
    input_size=48,
    unsure_threshold=0.5,
    name="golden",
    display_names={"fr": {"rust": "Rouille", "healthy": "Saine", "leaf blight": "Brûlure"}},
    synthetic=True,
)
CONVERTERS = {"model.tflite": TFLiteConverter, "model.onnx": OnnxConverter, "model.xml": OpenVinoConverter}
# Width and height, upright. The strip is narrower than the input, so one side grows as the other shrinks.
PHOTOS = {"landscape.png": (131, 83), "portrait.jpg": (119, 173), "strip.png": (29, 101)}


def untrained_network(leaves: np.ndarray) -> nn.Module:
    """It has no pooling, so a turn or a mirror changes its scores, which a trained model would hide."""
    torch.manual_seed(0)
    head = nn.Conv2d(8, len(CARD.labels) + 1, 6)  # the extra logit is "none of these"
    network = nn.Sequential(
        nn.Conv2d(3, 8, 4, 4), nn.ReLU(), nn.Conv2d(8, 8, 2, 2), nn.ReLU(), head, nn.Flatten()
    )
    with torch.no_grad():  # spread the logits, so that scores are neither all equal nor 0 and 1
        logits = network(torch.from_numpy(leaves).permute(0, 3, 1, 2) / 128 - 1)
        head.weight /= logits.std(0)[:, None, None, None]
        head.bias[:] = (head.bias - logits.mean(0)) / logits.std(0)
    return network


def write_photo(leaf: Image.Image, name: str) -> None:
    photo = leaf.resize(PHOTOS[name])
    if name.endswith(".png"):
        photo.save(HERE / name, optimize=True)
        return
    exif = Image.Exif()
    exif[0x0112] = 6  # stored on its side, as phones do
    photo.transpose(Image.Transpose.ROTATE_90).save(HERE / name, quality=90, subsampling=0, exif=exif)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        leaves = [open_photo(path) for path in find_photos(write_leaves(Path(folder), per_class=16))]
    calibration = np.stack([preprocess(leaf, CARD.input_size) for leaf in leaves])
    scores = Scores(
        untrained_network(calibration), CARD.input_size, temperature=1.0, classes=len(CARD.labels)
    )
    for name, kind in CONVERTERS.items():
        converter = kind(scores)
        converter.write(HERE / name, CARD, Int8Plan(full_ranges(converter.activations, calibration)))

    pairs = []
    for name, leaf in zip(PHOTOS, leaves[::17], strict=False):
        write_photo(leaf, name)
        tensor, tensor_path = preprocess(HERE / name, CARD.input_size), (HERE / name).with_suffix(".rgb")
        write_bytes(tensor_path, tensor.tobytes())
        by_model = {model: open_backend(HERE / model).run(tensor[None])[0].tolist() for model in CONVERTERS}
        pairs.append({"photo": name, "tensor": tensor_path.name, "scores": by_model})
    write_json(HERE / "expected.json", {"labels": CARD.labels, "input_size": CARD.input_size, "pairs": pairs})


if __name__ == "__main__":
    main()
