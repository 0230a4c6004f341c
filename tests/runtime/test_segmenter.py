import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from edgeleaf.errors import UsageError
from edgeleaf.runtime.segmenter import Segmenter, cut_out

GOLDEN = Path(__file__).parents[2] / "export/golden"


def authors_graph(path, shape=(1, 3, 320, 320), maps=7):
    """The first map is the sigmoid of the three channels' sum, and the others are its opposite."""
    nodes = [
        helper.make_node("Conv", ["input.1", "ones"], ["sum"]),
        helper.make_node("Sigmoid", ["sum"], ["0"]),
        *(helper.make_node("Neg", ["0"], [str(number)]) for number in range(1, maps)),
    ]
    graph = helper.make_graph(
        nodes,
        "u2net",
        [helper.make_tensor_value_info("input.1", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(str(number), TensorProto.FLOAT, None) for number in range(maps)],
        [helper.make_tensor("ones", TensorProto.FLOAT, (1, 3, 1, 1), [1, 1, 1])],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=6), path)
    return path


@pytest.mark.parametrize("shape", [(1, 3, 320, 320), ("batch", 3, "height", "width")])
def test_the_authors_file_gets_the_authors_normalisation(shape, tmp_path):
    colours = np.array([(20, 20, 20), (160, 90, 30), (200, 200, 200)], np.uint8)
    photo = np.repeat(np.repeat(colours[None], 100, axis=1), 50, axis=0)
    segmenter = Segmenter(authors_graph(tmp_path / "u2netp.onnx", shape))
    mask = segmenter.mask(photo)
    sums = ((colours / 200 - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)).sum(axis=1)
    fused = 1 / (1 + np.exp(-sums))
    assert (segmenter.size, mask.shape, mask.dtype) == (320, (50, 300), np.float32)
    assert mask[25, 50::100] == pytest.approx((fused - fused.min()) / np.ptp(fused), abs=1e-4)
    assert not segmenter.mask(photo * 0).any()


def test_other_files_are_refused_with_the_cause(tmp_path):
    (tmp_path / "cut.onnx").write_bytes(b"\x08")
    causes = {
        authors_graph(tmp_path / "other.onnx", maps=1): "gives 1 outputs",
        GOLDEN / "model.onnx": "is a classifier",
        GOLDEN / "model.tflite": "is a classifier",
        tmp_path / "u2net.pth": "pickle",
        tmp_path / "cut.onnx": "damaged",
        tmp_path / "absent.onnx": "no model file",
    }
    for path, cause in causes.items():
        with pytest.raises(UsageError, match=cause):
            Segmenter(path)


def test_a_cut_out_is_the_leaf_on_black():
    pixels = np.full((1, 3, 3), (200, 101, 7), np.uint8)
    assert cut_out(pixels, np.array([[1, 0.25, 0]])).tolist() == [[[200, 101, 7], [50, 25, 2], [0, 0, 0]]]


def test_it_does_not_import_torch():
    code = "import sys, edgeleaf.runtime.segmenter; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
