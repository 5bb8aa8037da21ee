"""Models as PyTorch's two exporters and skl2onnx really save them."""

import numpy as np
import pytest
import torch
from meaning import forward
from torch import nn

from steering import InputError
from steering.readers import export_module, read_model

pytestmark = pytest.mark.filterwarnings("ignore")


class Heads(nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.features = nn.Sequential(
            nn.Conv2d(1, 2, 3, padding=1), nn.BatchNorm2d(2), nn.ReLU(), nn.AvgPool2d(2)
        )
        self.trunk = nn.Sequential(nn.Linear(8, 6), nn.LeakyReLU(0.2), nn.Dropout())
        self.branch = nn.Linear(6, 6, bias=False)
        self.tone = nn.Sequential(nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 2))
        self.topic = nn.Linear(3, 3)
        self.features[1].running_var.uniform_(0.5, 2)
        self.features[1].running_mean.normal_()

    def forward(self, x):
        x = self.features((x - 0.13) / 0.3)
        h = self.trunk(x.view(x.size(0), -1))
        left, right = torch.relu(h + self.branch(h)).chunk(2, dim=1)
        return self.tone(left), self.topic(right)


def assert_steers_like_a_hook(path, module, site):
    points = torch.randn(4, 1, 4, 4)
    model = read_model(path, sites=[site])
    shift = torch.randn(model.site(site).width)
    with torch.no_grad():
        plain = torch.cat(module(points), 1)
        with module.get_submodule(site).register_forward_hook(
            lambda _, __, h: h + shift.view(h.shape[1:])
        ):
            steered = torch.cat(module(points), 1)
    np.testing.assert_allclose(forward(model, points.numpy()), plain, atol=1e-5)
    np.testing.assert_allclose(
        forward(model, points.numpy(), site, shift.numpy()), steered, atol=1e-5
    )


@pytest.mark.parametrize("dynamo", [False, True])
def test_a_module_name_is_the_site_that_a_forward_hook_steers(dynamo, tmp_path):
    module, path = Heads().eval(), tmp_path / "model.onnx"
    batch = {"dynamic_shapes": [{0: "batch"}]} if dynamo else {"dynamic_axes": {"x": {0: "batch"}}}
    example = (torch.zeros(2, 1, 4, 4),)
    torch.onnx.export(
        module, example, path, input_names=["x"], dynamo=dynamo, verbose=False, **batch
    )
    for site in ("features", "features.2", "trunk", "trunk.0", "trunk.1", "branch", "tone.1"):
        assert_steers_like_a_hook(path, module, site)


@pytest.mark.parametrize("dynamo", [False, True])
def test_a_module_that_the_exporter_merged_away_is_never_another_site(dynamo, tmp_path):
    """Both exporters fold the BatchNorm into the convolution, whose own output is then gone."""
    block = nn.Sequential(nn.Conv1d(2, 2, 1), nn.ReLU(), nn.Conv1d(2, 2, 1))
    module, path = nn.Sequential(block, nn.BatchNorm1d(2), nn.ReLU()).eval(), tmp_path / "m.onnx"
    torch.onnx.export(module, (torch.zeros(1, 2, 3),), path, dynamo=dynamo, verbose=False)
    assert set(read_model(path, sites=["0", "0.1", "0.2", "2"]).sites) == {"0.1", "2"}


def test_a_module_is_exported_unfolded_in_evaluation_mode_and_left_as_it_was(tmp_path):
    module = Heads().train()
    path = export_module(module, np.zeros((1, 4, 4)), tmp_path)
    assert module.training
    for site in ("features.0", "features.1", "trunk"):
        assert_steers_like_a_hook(path, module.eval(), site)


def test_a_module_that_is_used_twice_is_no_site(tmp_path):
    class Shared(nn.Module):
        def __init__(self):
            super().__init__()
            self.first, self.second, self.relu = nn.Linear(2, 3), nn.Linear(3, 3), nn.ReLU()

        def forward(self, x):
            return self.relu(self.second(self.relu(self.first(x))))

    model = read_model(export_module(Shared(), [0, 0], tmp_path), sites=["relu"])
    with pytest.raises(LookupError, match="several"):
        model.site("relu")


def test_an_example_of_the_wrong_shape_is_bad_input(tmp_path):
    with pytest.raises(InputError, match=r"does not run on an input of the shape \[3\]"):
        export_module(nn.Linear(2, 2), [0, 0, 0], tmp_path)


@pytest.mark.parametrize("classes", [2, 3])
def test_a_scikit_learn_pipeline_gives_its_logits(classes, tmp_path):
    from skl2onnx import to_onnx
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    points = np.float32(np.random.default_rng(0).normal(3, 2, (30, 4)))
    pipeline = make_pipeline(StandardScaler(), MLPClassifier((5,), max_iter=5, random_state=0))
    pipeline.fit(points, np.arange(30) % classes)
    (path := tmp_path / "model.onnx").write_bytes(to_onnx(pipeline, points[:1]).SerializeToString())
    model = read_model(path)
    (output,) = model.outputs
    powers = np.exp(forward(model, points))
    totals = powers.sum(1, keepdims=True) if output.final == "Softmax" else 1 + powers
    np.testing.assert_allclose(powers / totals, pipeline.predict_proba(points), atol=1e-5)
