import threading
from itertools import count, islice
from pathlib import Path

import edgeleaf
from edgeleaf.runtime.batch import predict_stream
from edgeleaf.runtime.stages import Stages

GOLDEN = Path(__file__).parents[2] / "export" / "golden"


class Echo:
    stages, lesion_detector = Stages(), None

    """Answers with the path. The first photo finishes only after the second."""

    def __init__(self):
        self.second_done = threading.Event()

    def predict(self, path):
        if path == "0":
            assert self.second_done.wait(30)
        self.second_done.set()
        return path


def test_results_keep_their_order_and_an_endless_source_is_read_only_a_little_ahead():
    numbers = count()
    stream = predict_stream(Echo(), map(str, numbers), threads=2)
    assert [result.prediction for result in islice(stream, 100)] == [str(number) for number in range(100)]
    assert next(numbers) < 150


def test_the_python_function_gives_one_result_for_each_photo():
    model = GOLDEN / "model.tflite"
    results = edgeleaf.predict(model, GOLDEN, "gone.jpg")
    names = [Path(result.path).name for result in results]
    assert names == ["landscape.png", "portrait.jpg", "strip.png", "gone.jpg"]
    assert results[1].prediction == edgeleaf.Classifier(model).predict(GOLDEN / "portrait.jpg")
    assert results[3].prediction is None
    assert "No such file" in results[3].error
