"""Makes the files in trained/. They are committed, so the study itself trains nothing."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save_file
from sklearn.neural_network import MLPClassifier

FOLDER = Path(__file__).with_name("trained")


def attributes(x: NDArray[np.float64]) -> NDArray[np.bool_]:
    """The target and the guard. Both are curved, and they share the first two inputs."""
    target = x[:, 0] + 0.5 * np.sin(3 * x[:, 1]) + 0.5 * x[:, 2] * x[:, 3]
    guard = x[:, 1] - 0.6 * x[:, 0] + 0.5 * x[:, 4] * x[:, 5] + 0.4 * np.cos(3 * x[:, 2])
    return np.column_stack([target, guard]) > 0


def main() -> None:
    train, test = np.random.default_rng(0).uniform(-1, 1, (2, 4000, 6)).round(3)
    model = MLPClassifier((24, 24, 24), alpha=0.05, max_iter=300, random_state=0)
    model.fit(train, attributes(train))
    print("Held-out accuracy:", (model.predict(test) == attributes(test)).mean(axis=0))
    tensors = {}
    for k, (weights, bias) in enumerate(zip(model.coefs_, model.intercepts_, strict=True)):
        tensors[f"{k}.weight"] = np.ascontiguousarray(weights.T, dtype=np.float32)
        tensors[f"{k}.bias"] = bias.astype(np.float32)
    save_file(tensors, FOLDER / "network.safetensors")
    steerable = test[(attributes(test) == [False, True]).all(axis=1)]
    for name, rows in (("examples", train), ("inputs", steerable)):
        np.savetxt(FOLDER / f"{name}.csv", rows[:100], fmt="%g", delimiter=",")


if __name__ == "__main__":
    main()
