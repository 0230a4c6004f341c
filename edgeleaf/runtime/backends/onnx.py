"""Runs an .onnx file in ONNX Runtime."""

import os
from types import ModuleType

from edgeleaf.imaging import Pixels
from edgeleaf.runtime.backends.base import Backend, Scores


def import_onnxruntime() -> ModuleType:
    """Import ONNX Runtime with its telemetry off, so that it uploads nothing and stores no device id."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # Windows' own tracing ignores the variable
    return onnxruntime


class OnnxBackend(Backend):
    runtime = "ONNX Runtime"
    package = "onnxruntime"

    def _load(self, threads: int) -> None:
        onnxruntime = import_onnxruntime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3  # errors only
        try:
            self._session = onnxruntime.InferenceSession(self.path, options, ["CPUExecutionProvider"])
        except Exception as error:  # its error classes have no narrower common base
            raise self._unloadable(error) from None
        self._read_card(self._session.get_modelmeta().custom_metadata_map.get("edgeleaf"))
        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        self._check_tensors(*([item.shape[1:] for item in side] for side in (inputs, outputs)))
        self._input = inputs[0].name

    def run(self, pixels: Pixels) -> Scores:
        return self._session.run(None, {self._input: pixels})[0]
