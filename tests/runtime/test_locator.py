import subprocess
import sys
from dataclasses import astuple
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

from edgeleaf.errors import UsageError
from edgeleaf.runtime.locator import Locator, decode

GOLDEN = Path(__file__).parents[2] / "export" / "golden"
METADATA = {"task": "detect", "names": "{0: 'leaf', 1: \"l'autre\"}", "imgsz": "[64, 64]", "stride": "32"}
CELLS = np.array([[32, 32, 32, 16, 0.1, 0.9], [8, 24, 16, 16, 0.5, 0], [50, 40, 8, 8, 0.2, 0.1]]).T
WIDE, TALL = np.zeros((100, 200, 3), np.uint8), np.zeros((200, 100, 3), np.uint8)


def yolo_file(folder, output=CELLS, shape=(1, 3, 64, 64), kind=TensorProto.FLOAT, red_at=None, **metadata):
    """Gives `output`. With `red_at`, the first score is the mean of the input's red channel instead."""
    constants = {"boxes": output[None].astype(np.float32), "red": np.array(0)}
    constants["where"] = np.zeros_like(constants["boxes"])
    if red_at:
        constants["boxes"][0][red_at], constants["where"][0][red_at] = 0, 1
    nodes = [
        helper.make_node("Cast", ["images"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("Gather", ["floats", "red"], ["channel"], axis=1),
        helper.make_node("ReduceMean", ["channel"], ["mean"], keepdims=0),
        helper.make_node("Mul", ["mean", "where"], ["score"]),
        helper.make_node("Add", ["boxes", "score"], ["output0"]),
    ]
    graph = helper.make_graph(
        nodes,
        "yolo",
        [helper.make_tensor_value_info("images", kind, shape)],
        [helper.make_tensor_value_info("output0", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, {key: value for key, value in (METADATA | metadata).items() if value})
    onnx.save(model, folder / "yolo.onnx")
    return folder / "yolo.onnx"


def places(boxes):
    return np.array([astuple(box)[:4] for box in boxes])


def test_boxes_come_back_through_the_letterbox_best_first(tmp_path):
    locator = Locator(yolo_file(tmp_path))
    assert (locator.labels, locator.size) == (["leaf", "l'autre"], 64)
    assert [box.label for box in locator.find(WIDE)] == ["l'autre", "leaf"]
    assert places(locator.find(WIDE)) == pytest.approx(np.array([[0.25, 0.25, 0.5, 0.5], [0, 0, 0.25, 0.5]]))
    # Here the second box lies wholly on the padding.
    assert places(locator.find(TALL)) == pytest.approx(np.array([[0, 0.375, 1, 0.25]]))
    assert len(locator.find(WIDE, least_score=0.15)) == 3


@pytest.mark.parametrize("kind", [TensorProto.FLOAT, TensorProto.FLOAT16])
def test_the_model_sees_rgb_from_0_to_1_on_grey(tmp_path, kind):
    locator = Locator(yolo_file(tmp_path, CELLS[:, 1:2], kind=kind, red_at=(4, 0)))
    (box,) = locator.find(WIDE + np.uint8([255, 0, 0]))
    assert box.score == pytest.approx((1 + 114 / 255) / 2, abs=1e-3)


def test_a_dynamic_input_gets_no_more_padding_than_its_stride_needs(tmp_path):
    path = yolo_file(tmp_path, CELLS[:, 1:2], shape=("batch", 3, "height", "width"), red_at=(4, 0))
    (box,) = Locator(path).find(WIDE + np.uint8([255, 0, 0]))
    assert astuple(box)[:5] == pytest.approx((0, 0.5, 0.25, 0.5, 1))


def test_a_photo_file_is_turned_upright_first(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(WIDE).save(tmp_path / "turned.jpg", exif=exif)
    locator = Locator(yolo_file(tmp_path))
    assert locator.find(tmp_path / "turned.jpg") == locator.find(TALL) != locator.find(WIDE)


@pytest.mark.parametrize("mark", [{"end2end": "True"}, {"args": "{'batch': 1, 'nms': True}"}])
def test_final_boxes_are_read_as_rows_even_where_their_shape_could_be_cells(tmp_path, mark):
    rows = np.zeros((6, 6))
    rows[0] = 16, 24, 48, 40, 0.75, 1
    (box,) = Locator(yolo_file(tmp_path, rows, **mark)).find(WIDE)
    assert astuple(box) == (0.25, 0.25, 0.5, 0.5, 0.75, "l'autre")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"task": "classify"}, "'classify'"),
        ({"task": "pose"}, "'pose'"),
        ({"head": "RTDETRDecoder"}, "RT-DETR"),
        ({"names": None}, "name its classes"),
        ({"names": "dict(enumerate(['leaf', 'stem']))"}, "name its classes"),
        ({"output": CELLS.T}, r"gives \[1, 3, 6\], not \[1, 6, cells\]"),
        ({"end2end": "True"}, r"not \[1, boxes, 6\]"),
        ({"shape": (1, 64, 64, 3)}, r"not \[1, 3, height, width\]"),
        ({"shape": (8, 3, 64, 64)}, r"not \[1, 3, height, width\]"),
        ({"kind": TensorProto.UINT8}, "float image"),
        ({"shape": (1, 3, "h", "w"), "imgsz": "[90000, 90000]"}, "input size"),
    ],
)
def test_other_models_are_refused_on_loading(tmp_path, change, reason):
    with pytest.raises(UsageError, match=reason):
        Locator(yolo_file(tmp_path, **change))


def test_other_files_are_refused(tmp_path):
    (tmp_path / "cut.onnx").write_bytes(yolo_file(tmp_path).read_bytes()[:100])
    for path, reason in [
        (GOLDEN / "model.onnx", "is a classifier"),
        (tmp_path / "best.pt", "yolo export"),
        (tmp_path / "gone.onnx", "no model file"),
        (tmp_path / "cut.onnx", "damaged"),
    ]:
        with pytest.raises(UsageError, match=reason):
            Locator(path)


def test_one_leaf_gives_one_box_whatever_its_classes():
    cells = [
        [20, 20, 20, 20, 0.6, 0],
        [21, 20, 20, 20, 0, 0.8],
        [35, 20, 20, 20, 0.5, 0],
        [np.nan, 50, 9, 9, 0.9, 0],
    ]
    boxes = decode(np.float32(cells).T, 100, ["a", "b"], 0.3)
    assert [(box.label, round(box.left, 2)) for box in boxes] == [("b", 0.11), ("a", 0.25)]


def test_a_yolo_file_runs_without_torch_or_ultralytics(tmp_path):
    code = (
        "import sys; from edgeleaf.runtime.locator import Locator; "
        "assert Locator(sys.argv[1]).find(sys.argv[2]); "
        "assert not {'torch', 'ultralytics'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, yolo_file(tmp_path), GOLDEN / "landscape.png"], check=True)
