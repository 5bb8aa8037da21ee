"""Fresh problems: seeded networks of any shape, trained briefly on two labels."""

from itertools import pairwise

import numpy as np
import onnx
import tomli_w
from onnx import helper, numpy_helper
from safetensors.numpy import save_file

# The rows that read the target's margin and the guard's off the four outputs.
MARGINS = np.array([[-1, 1, 0, 0], [0, 0, -1, 1]], np.float32)


def forward(layers, x):
    """The input and every layer's output."""
    values = [x]
    for index, (weights, bias) in enumerate(layers, 1):
        z = values[-1] @ weights.T + bias
        values.append(np.maximum(z, 0) if index < len(layers) else z)
    return values


def backward(layers, values, gradient):
    """The gradient at each layer's pre-activation, from that at the output."""
    gradients = [gradient]
    for (weights, _), value in zip(layers[:0:-1], values[-2:0:-1], strict=True):
        gradients.insert(0, (gradients[0] @ weights) * (value > 0))
    return gradients


def train(random, widths, steps):
    """Adam on the logistic loss of both margins; each label is a side of a wavy surface."""
    layers = [
        (random.normal(0, (2 / n) ** 0.5, (m, n)).astype(np.float32), np.zeros(m, np.float32))
        for n, m in pairwise(widths)
    ]
    slope, wave = (np.linalg.qr(random.normal(size=(widths[0], 2)))[0] for _ in range(2))
    parameters = [array for layer in layers for array in layer]
    means, squares = ([np.zeros_like(p) for p in parameters] for _ in range(2))
    rate = 0.03 / max(widths[1:]) ** 0.5
    for _ in range(steps):
        x = random.uniform(-1, 1, (128, widths[0])).astype(np.float32)
        labels = x @ slope + 0.3 * np.sin(3 * x @ wave) > 0
        values = forward(layers, x)
        error = (1 + np.tanh(values[-1] @ MARGINS.T / 2)) / 2 - labels
        gradients = backward(layers, values, error @ MARGINS / len(x))
        slopes = [g for d, h in zip(gradients, values, strict=False) for g in (d.T @ h, d.sum(0))]
        for p, g, mean, square in zip(parameters, slopes, means, squares, strict=True):
            mean += 0.1 * (g - mean)
            square += 0.1 * (g * g - square)
            p -= rate * mean / (np.sqrt(square) + 1e-8)
    return layers


def pose(random, layers):
    """A centre, and a shift after the first ReLU that flips the target there and keeps the guard."""
    points = random.uniform(-1, 1, (500, layers[0][0].shape[1])).round(3)
    before = forward(layers, points)[-1] @ MARGINS.T
    for index in np.argsort(-np.minimum(-before[:, 0], before[:, 1]))[40:]:
        hidden = forward(layers, points[index])[1]
        shift = np.zeros_like(hidden)
        for _ in range(100):
            values = forward(layers[1:], hidden + shift)
            miss = abs(before[index]) - MARGINS @ values[-1]
            if abs(miss).max() < 0.05 and before[index, 0] < -0.2 < 0.2 < before[index, 1]:
                return points[index], shift.round(5)
            jacobian = backward(layers[1:], values, MARGINS)[0] @ layers[1][0]
            shift += 0.2 * np.linalg.lstsq(jacobian, miss)[0]
    raise ValueError("this network cannot be steered; try another seed")


def save_onnx(layers, path):
    nodes, tensors, value = [], [], "x"
    for k, (weights, bias) in enumerate(layers):
        tensors += [
            numpy_helper.from_array(weights, f"w{k}"),
            numpy_helper.from_array(bias, f"b{k}"),
        ]
        nodes.append(helper.make_node("Gemm", [value, f"w{k}", f"b{k}"], [f"z{k}"], transB=1))
        nodes.append(helper.make_node("Relu", [f"z{k}"], [value := f"h{k}"]))
    ends = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [1, width])]
        for name, width in (("x", layers[0][0].shape[1]), (f"z{len(layers) - 1}", 4))
    ]
    graph = helper.make_graph(nodes[:-1], path.stem, *ends, tensors)
    onnx.save(
        helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)]), path
    )


def write_problem(folder, inputs, width, depth, *, seed, radius, steps=400):
    """A problem on a network with `depth` hidden layers, saved as ONNX and as safetensors."""
    random = np.random.default_rng([seed, inputs, width, depth])
    layers = train(random, [inputs, *[width] * depth, 4], steps)
    center, shift = pose(random, layers)
    path = folder / f"net_{inputs}_{width}x{depth}.toml"
    save_onnx(layers, path.with_suffix(".onnx"))
    tensors = {f"{2 * k}.weight": weights for k, (weights, _) in enumerate(layers)}
    tensors |= {f"{2 * k}.bias": bias for k, (_, bias) in enumerate(layers)}
    save_file(tensors, path.with_suffix(".safetensors"))
    problem = {
        "model": path.with_suffix(".onnx").name,
        "input": {"center": center.tolist(), "radius": radius},
        "steer": {"layer": 1, "direction": shift.tolist(), "strength": 1},
        "target": {"label": 1, "against": 0, "before": 0.1, "after": 0.1},
        "guard": {"label": 3, "against": 2},
    }
    path.write_text(tomli_w.dumps(problem))
    return path
