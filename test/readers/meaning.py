"""What a model that was read computes: by Lean's `Spec`, and quickly in NumPy."""

import numpy as np

from steering import Exact, engine


def ask_engine(command, model, **keys):
    """The engine's answer to a job on the model."""
    blob = engine.Blob()
    job = {"command": command, "name": "read", "network": model.job(blob.put), **keys}
    return engine.run(job, blob, 120, lambda _: None)


def exactly(numbers):
    return [Exact.stored(number) for number in np.ravel(numbers)]


def as_floats(rows):
    return np.array([[float(Exact.parse(number)) for number in row] for row in rows])


def forward(model, points, site=None, shift=0):
    """The outputs in float64, with a row for each point."""
    values = [np.float64(points).reshape(-1, model.inputs)]
    steered = None if site is None else model.site(site).value
    values[0] = values[0] + (shift if steered == 0 else 0)
    for block in model.blocks:
        total = np.tile(block.bias.astype(float), (len(values[0]), 1))
        for source, weights, reciprocal in block.terms:
            weights = weights.astype(float)
            if weights.ndim == 2:
                total += values[source] @ weights.T
            else:
                total += values[source] / weights if reciprocal else values[source] * weights
        total = np.maximum(total, 0) if block.relu else total
        values.append(total + (shift if len(values) == steered else 0))
    return values[-1]
