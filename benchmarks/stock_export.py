"""The usual way to an int8 .tflite: litert-torch, then the quantizer's `static_wi8_ai8` recipe."""

import tempfile
from pathlib import Path

import numpy as np
import torch
from ai_edge_litert.interpreter import Interpreter


class ChannelsLast(torch.nn.Module):
    def __init__(self, model, normalise):
        super().__init__()
        self.model, self.normalise = model, normalise

    def forward(self, pixels):
        return self.model(self.normalise(pixels).permute(0, 3, 1, 2))


def export_int8(model, calibration_pixels, destination: Path, normalise) -> None:
    import litert_torch
    from ai_edge_quantizer import quantizer, recipe

    samples = calibration_pixels.astype(np.float32)[:, None]
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder) / "float.tflite")
        litert_torch.convert(ChannelsLast(model, normalise).eval(), (torch.tensor(samples[0]),)).export(path)
        quantiser = quantizer.Quantizer(path, recipe.static_wi8_ai8())
        ranges = quantiser.calibrate({"serving_default": [{"args_0": sample} for sample in samples]})
        destination.write_bytes(quantiser.quantize(ranges).quantized_model)


class Int8File:
    """Any int8 .tflite with one image input, on one LiteRT thread."""

    def __init__(self, path: Path) -> None:
        self.interpreter = Interpreter(str(path), num_threads=1)
        self.interpreter.allocate_tensors()
        self.input, self.output = (
            self.interpreter.get_input_details()[0],
            self.interpreter.get_output_details()[0],
        )
        self.size = int(self.input["shape"][1])

    def best_class(self, pixels) -> int:
        if self.input["dtype"] != np.uint8:
            scale, zero = self.input["quantization"]
            pixels = np.rint(pixels / scale + zero).clip(-128, 127).astype(np.int8)
        self.interpreter.set_tensor(self.input["index"], pixels[None])
        self.interpreter.invoke()
        return int(self.interpreter.get_tensor(self.output["index"]).argmax())
