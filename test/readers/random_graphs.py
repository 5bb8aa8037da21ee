"""Seeded random ONNX graphs over every supported operator."""

from math import prod

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper


class RandomGraph:
    """Each step reads earlier tensors, so branches, skips and shared readers all occur."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.nodes, self.constants = [], []
        self.shapes = {"x": self.pick([(1, 5), (1, 2, 3), (1, 2, 4, 3)])}
        steps = [getattr(self, name) for name in dir(self) if name.startswith("step_")]
        for _ in range(self.random.integers(4, 14)):
            self.pick(steps)(self.pick(list(self.shapes)[-3:]))
        last = list(self.shapes)[-1]
        self.outputs = list(dict.fromkeys([self.step_gemm(last), self.pick(list(self.shapes)[1:])]))

    def pick(self, options):
        return options[self.random.integers(len(options))]

    def constant(self, array):
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def weights(self, *shape, least=0.0):
        sizes = self.random.uniform(least, least + 1, shape)
        return self.constant(np.float32(sizes * self.random.choice([-1, 1], shape)))

    def integers(self, *values):
        return self.constant(np.array(values, np.int64))

    def node(self, operator, inputs, shape=None, **attributes):
        name = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], f"n{name}", **attributes))
        if shape is not None:
            self.shapes[name] = tuple(shape)
        return name

    def flat(self, x):
        shape = self.shapes[x]
        return x if shape == (1, prod(shape)) else self.step_flatten(x)

    def image(self, x):
        if len(self.shapes[x]) == 4 and min(self.shapes[x][2:]) > 2:
            return x
        x = self.step_gemm(x, 24)
        return self.node("Reshape", [x, self.integers(0, 2, -1, 3)], (1, 2, 4, 3))

    def step_flatten(self, x):
        return self.node("Flatten", [x], (1, prod(self.shapes[x])))

    def step_view(self, x):
        batch = self.node("Gather", [self.node("Shape", [x]), self.constant(np.array(0))])
        batch = self.node("Unsqueeze", [batch, self.integers(0)])
        shape = self.node("Concat", [batch, self.integers(1, -1)], axis=0)
        return self.node("Reshape", [x, shape], (1, 1, prod(self.shapes[x])))

    def step_transpose(self, x):
        order = [0, *map(int, 1 + self.random.permutation(len(self.shapes[x]) - 1))]
        return self.node("Transpose", [x], [self.shapes[x][axis] for axis in order], perm=order)

    def step_gemm(self, x, width=None):
        x, width = self.flat(x), width or self.pick([2, 3, 6])
        size, transposes = (
            self.shapes[x][1],
            {"transA": self.pick([0, 1]), "transB": self.pick([0, 1])},
        )
        x = self.node("Transpose", [x]) if transposes["transA"] else x
        matrix = self.weights(*((width, size) if transposes["transB"] else (size, width)))
        bias = [self.weights(*self.pick([(width,), (1, width), ()]))] * self.pick([0, 1, 1])
        factors = {name: self.pick([1.0, 1.0, -0.3]) for name in ("alpha", "beta")}
        return self.node("Gemm", [x, matrix, *bias], (1, width), **transposes, **factors)

    def step_matmul(self, x):
        *outer, rows, columns = self.shapes[x]
        if outer and self.pick([0, 1]):
            return self.node("MatMul", [self.weights(3, rows), x], (*outer, 3, columns))
        return self.node("MatMul", [x, self.weights(columns, 3)], (*outer, rows, 3))

    def step_with_constant(self, x):
        shape = [self.pick([1, size]) for size in self.shapes[x]][self.pick([0, 1, 2]) :]
        operator, operands = (
            self.pick(["Add", "Sub", "Mul", "Div"]),
            [x, self.weights(*shape, least=0.5)],
        )
        order = 1 if operator == "Div" else self.pick([1, -1])
        return self.node(operator, operands[::order], self.shapes[x])

    def step_residual(self, x):
        other = self.pick([name for name, shape in self.shapes.items() if shape == self.shapes[x]])
        return self.node(self.pick(["Add", "Sub", "Sum"]), [other, x], self.shapes[x])

    def step_relu(self, x):
        return self.node("Relu", [x], self.shapes[x])

    def step_leaky_relu(self, x):
        return self.node("LeakyRelu", [x], self.shapes[x], **self.pick([{}, {"alpha": 0.2}]))

    def step_batch_normalization(self, x):
        channels = self.shapes[x][1]
        variance = self.constant(np.float32(self.random.uniform(0.5, 2, channels)))
        operands = [x, *(self.weights(channels) for _ in range(3)), variance]
        return self.node("BatchNormalization", operands, self.shapes[x], epsilon=0.1)

    def step_scaler(self, x):
        x = self.flat(x)
        offset, scale = self.random.uniform(-2, 2, (2, self.pick(self.shapes[x]))).tolist()
        return self.node(
            "Scaler", [x], self.shapes[x], domain="ai.onnx.ml", offset=offset, scale=scale
        )

    def step_concat(self, x):
        parts = [self.flat(x), self.flat(self.pick(list(self.shapes)))]
        return self.node("Concat", parts, (1, sum(self.shapes[p][1] for p in parts)), axis=-1)

    def step_slice(self, x):
        *outer, size = self.shapes[x]
        start, end, step = self.pick([(0, 2, 1), (-2, 2**62, 1), (-1, -(2**62), -1), (0, size, 2)])
        operands = [x, *map(self.integers, (start, end, -1, step))]
        return self.node("Slice", operands, (*outer, len(range(size)[start:end:step])))

    def step_split(self, x):
        x = self.step_gemm(x, 5)
        names = [f"t{len(self.nodes)}{part}" for part in "ab"]
        sizes, given = self.pick([((3, 2), {"num_outputs": 2}), ((1, 4), {})])
        operands = [x] if given else [x, self.integers(*sizes)]
        self.nodes.append(helper.make_node("Split", operands, names, axis=1, **given))
        self.shapes |= {name: (1, size) for name, size in zip(names, sizes, strict=True)}

    def step_tile_and_reduce(self, x):
        *outer, size = self.shapes[x]
        x = self.node("Tile", [x, self.integers(*[1] * len(outer), 2)], (*outer, 2 * size))
        x = self.node("Reshape", [x, self.integers(1, size, -1)])
        operator = self.pick(["ReduceMean", "ReduceSum"])
        return self.node(operator, [x, self.integers(-1)], (1, size), keepdims=0)

    def step_unchanged(self, x):
        operator, given = self.pick([("Identity", {}), ("Dropout", {}), ("Cast", {"to": 1})])
        return self.node(operator, [x], self.shapes[x], **given)

    def window(self, x):
        """Attributes of a 2 × 2 window, and the size of its result."""
        pads, strides = (
            [self.pick(sizes) for _ in range(n)] for sizes, n in (([0, 1], 4), ([1, 2], 2))
        )
        sizes = [
            (self.shapes[x][2 + i] + pads[i] + pads[2 + i] - 2) // strides[i] + 1 for i in (0, 1)
        ]
        return {"kernel_shape": [2, 2], "pads": pads, "strides": strides}, sizes

    def step_convolution(self, x):
        x = self.image(x)
        (given, sizes), channels = self.window(x), self.shapes[x][1]
        groups = self.pick([1, 2 - channels % 2])
        operands = [x, self.weights(2, channels // groups, 2, 2), self.weights(2)]
        return self.node(
            "Conv", operands[: self.pick([2, 3])], (1, 2, *sizes), group=groups, **given
        )

    def step_average_pool(self, x):
        x = self.image(x)
        given, sizes = self.window(x)
        given["count_include_pad"] = self.pick([0, 1])
        return self.node("AveragePool", [x], (*self.shapes[x][:2], *sizes), **given)

    def onnx(self, site=None, shift=None):
        """The model; with a site, one in which ONNX's own Add steers that tensor."""
        nodes = []
        for node in self.nodes:
            outputs = ["plain" if name == site else name for name in node.output]
            nodes.append(
                helper.make_node(node.op_type, node.input, outputs, node.name, domain=node.domain)
            )
            nodes[-1].attribute.extend(node.attribute)
            if site in node.output:
                value = numpy_helper.from_array(np.float32(shift).reshape(self.shapes[site]))
                nodes.append(helper.make_node("Constant", [], ["shift"], value=value))
                nodes.append(helper.make_node("Add", ["plain", "shift"], [site]))
        return make_model(nodes, self.constants, ("batch", *self.shapes["x"][1:]), self.outputs)

    def run(self, points, site=None, shift=None):
        """onnxruntime's outputs, joined, with a row for each point."""
        return run_onnx(self.onnx(site, shift).SerializeToString(), points, self.shapes["x"])


def make_model(nodes, constants, shape, outputs=("y",), dtype=TensorProto.FLOAT):
    """A model with the one input `x`."""
    inputs = [helper.make_tensor_value_info("x", dtype, shape)]
    results = [helper.make_tensor_value_info(name, dtype, None) for name in outputs]
    opsets = [helper.make_opsetid("", 19), helper.make_opsetid("ai.onnx.ml", 1)]
    graph = helper.make_graph(nodes, "graph", inputs, results, constants)
    return helper.make_model(graph, opset_imports=opsets, ir_version=9)


def run_onnx(model, points, shape):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model, options)
    results = [session.run(None, {"x": np.float32(point).reshape(shape)}) for point in points]
    return np.array([np.concatenate([part.ravel() for part in result]) for result in results])
