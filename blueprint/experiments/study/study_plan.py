"""What the study varies, shared by the run and its report."""

from pathlib import Path

from steering.api import Method

FOLDER = Path(__file__).resolve().parent
RESULTS = FOLDER / "results"

NETWORKS = {
    "controlled": ["0.25", "0.75", "1.25", "1.75", "2.25", "2.75"],
    "trained": ["0.25", "0.5", "1", "2", "4"],
}
"""Each network's folder, and the strengths of its map. All directions have length 1."""

DIRECTIONS = ["guard-preserving", "unconstrained", "random", "mean-difference"]

METHODS: dict[Method, str] = {
    "interval": "intervals",
    "region": "fixed region",
    "crown": "CROWN",
    "branch": "branching",
}
