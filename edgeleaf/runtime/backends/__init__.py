"""One small backend for each file format. Only the runtime that a file needs is imported."""

from pathlib import Path

from edgeleaf.errors import UsageError
from edgeleaf.runtime.backends.base import Backend
from edgeleaf.runtime.backends.litert import LiteRtBackend
from edgeleaf.runtime.backends.onnx import OnnxBackend, import_onnxruntime
from edgeleaf.runtime.backends.openvino import OpenVinoBackend, import_openvino

__all__ = ["BACKENDS", "Backend", "import_onnxruntime", "import_openvino", "open_backend"]

BACKENDS: dict[str, type[Backend]] = {".tflite": LiteRtBackend, ".onnx": OnnxBackend, ".xml": OpenVinoBackend}


def open_backend(path: str | Path, threads: int | None = None) -> Backend:
    """Load an exported file. One thread is the default: a tiny model gains little from more."""
    path = Path(path)
    if threads is not None and threads < 1:
        raise UsageError(f"`threads` must be at least 1, not {threads}.")
    if not path.is_file():
        raise UsageError(f"There is no model file at {path}. Name an exported file or a run folder.")
    if path.suffix.lower() not in BACKENDS:
        raise UsageError(f"{path} is not an edgeleaf model. Name a .tflite, .onnx or OpenVINO .xml file.")
    backend = BACKENDS[path.suffix.lower()]
    try:
        return backend(path, threads or 1)
    except ImportError as error:
        raise UsageError(
            f"{path} needs {backend.runtime}, which does not load here ({error}). "
            f"Run `pip install {backend.package}`."
        ) from None
