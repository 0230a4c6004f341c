import pytest
import torch

from edgeleaf.models.build import build_network, check_name
from edgeleaf.recipes import load_recipe, parse_changes


@pytest.mark.parametrize("name", ["cassava", "secnn"])
def test_two_settings_shrink_the_recipe(name):
    recipe = load_recipe(name, parse_changes(["epochs=1", "image_size=96"]))
    assert recipe.cache_size == 256
    for model in (*recipe.teachers, recipe.student):
        assert (model.image_size, model.steps_for(10 * model.batch_size)) == (96, 10)
    for teacher in recipe.teachers:
        check_name(teacher.model)
        assert teacher.augmentation == name


@pytest.mark.parametrize("model", ["vit_tiny_patch16_224", "deit_tiny_distilled_patch16_224"])
def test_a_transformer_can_join_at_another_size_than_its_own(model):
    teacher = load_recipe("cassava", {"teachers.2.model": model, "image_size": 96}).teachers[2]
    network = build_network(teacher.model, 5, image_size=teacher.image_size, pretrained=False)
    assert network.train()(torch.zeros(2, 3, 96, 96)).shape == (2, 5)
