"""Random graphs mean to `Spec` what they mean to onnxruntime, plain and steered."""

from math import prod

import numpy as np
import pytest
from meaning import as_floats, ask_engine, exactly, forward
from random_graphs import RandomGraph

from steering.readers import read_model


def case(seed, folder):
    """A graph, its reading, a tensor to steer, the shift, and some inputs."""
    graph = RandomGraph(seed)
    path = folder / "model.onnx"
    path.write_bytes(graph.onnx().SerializeToString())
    site = graph.pick(list(read_model(path).names)[1:])
    model = read_model(path, sites=[site])
    if site not in graph.shapes or isinstance(model.sites[site], str):
        model = read_model(path, sites=[site := graph.outputs[0]])
    shift = np.float32(graph.random.normal(size=prod(graph.shapes[site])))
    points = np.float32(graph.random.normal(size=(3, model.inputs)))
    return graph, model, site, shift, points


def assert_close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-5 * max(1, abs(theirs).max()))


@pytest.mark.parametrize("first", range(0, 200, 50))
def test_the_blocks_agree_with_onnxruntime(first, tmp_path):
    for seed in range(first, first + 50):
        graph, model, site, shift, points = case(seed, tmp_path)
        assert_close(forward(model, points), graph.run(points))
        assert_close(forward(model, points, site, shift), graph.run(points, site, shift))


@pytest.mark.parametrize("seed", range(1000, 1030))
def test_spec_agrees_with_onnxruntime(seed, tmp_path):
    graph, model, site, shift, points = case(seed, tmp_path)
    sites = [{"value": model.site(site).value, "direction": exactly(shift)}]
    answer = ask_engine(
        "evaluate",
        model,
        spec=True,
        points=[exactly(point) for point in points],
        box={"center": exactly(points[0]), "radius": "1"},
        steers=[{"strength": ["1", "1"], "sites": sites}],
        strengths=["1"],
        target={"label": 0, "against": [1], "before": "1", "after": "1"},
        guards=[{"label": 1, "against": [0]}],
    )
    assert_close(as_floats(answer["outputs"]), graph.run(points))
    assert_close(as_floats(answer["steered"]), graph.run(points, site, shift))
