import numpy as np

from edgeleaf.imaging.augment import Crop, cut, plain_view, random_crop, training_view


def test_random_crops_stay_inside_the_photo():
    rng = np.random.default_rng(0)
    for crop in (random_crop(rng, 0.4) for _ in range(500)):
        assert 0 <= crop.left <= 1 - crop.width
        assert 0 <= crop.top <= 1 - crop.height
        assert crop.width * crop.height > 0.39


def test_the_student_sees_the_crop_that_the_teacher_saw():
    rng = np.random.default_rng(0)
    for _ in range(50):
        crop, photo = random_crop(rng, 0.1), np.zeros((128, 128, 3), np.uint8)
        rows, columns = cut(np.moveaxis(np.indices((128, 128)), 0, 2), crop).reshape(-1, 2).T
        photo[rows, columns] = 255
        assert plain_view(photo, crop, 32).min() == 255
        assert training_view(photo, crop, 32, 0.0, rng).mean() > 0.65 * 255


def test_views_put_a_corner_mark_in_every_corner():
    photo, rng = np.zeros((64, 64, 3), np.uint8), np.random.default_rng(0)
    photo[8:24, 8:24] = 255
    views = [training_view(photo, Crop(), 32, 0.0, rng) for _ in range(60)]
    assert {int(view.reshape(2, 16, 2, 16, 3).sum(axis=(1, 3, 4)).argmax()) for view in views} == {0, 1, 2, 3}
