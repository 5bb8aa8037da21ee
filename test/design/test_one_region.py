"""Claims with no slack, and the method of one region."""

import pytest
from heads import two_heads

TINY = "0" * 30 + "1"


@pytest.mark.parametrize("method", ["branch", "region"])
@pytest.mark.parametrize(
    ("changes", "broken"),
    [
        ({"input": {"radius": 0}, "target": {"before": 0.5, "after": 0.5}}, None),
        ({"input": {"radius": 0}, "target": {"after": f"0.5{TINY}"}}, "target_after"),
        ({"input": {"radius": "1/7"}, "target": {"before": "5/14", "after": "5/14"}}, None),
        ({"target": {"before": f"0.4{TINY}"}}, "target_before"),
        ({"input": {"radius": 0.25}}, "guard_after"),
        ({"input": {"radius": "0.24" + "9" * 30}}, None),
        ({"guard": {"max_drift": 0.25}}, None),
    ],
)
def test_a_claim_with_no_slack_is_decided(cli, problem, method, changes, broken):
    answer = cli("certify", problem(**changes), "--method", method, "--json").json
    assert (answer["verdict"], answer.get("condition")) == (
        "refuted" if broken else "certified",
        broken,
    )


def test_the_region_ends_at_the_nearest_kink(cli, problem):
    # The kink lies 1/7 from the centre before steering, and changes nothing that matters.
    path = two_heads(problem, [1, 0, 0, -1.5], [0, 1, 1, 0], kinks=[(0, 7, -8)])
    answer = cli("radius", path, "--method", "region", "--json").json
    assert answer["certified_radius"] == "1/7"
    assert cli("certify", path, "--radius", "0.15", "--method", "region").code == 20
    assert cli("certify", path, "--radius", "0.15").code == 0


def test_a_radius_that_a_guard_binds_is_approached(cli, problem):
    answer = cli("radius", problem(), "--method", "region", "--json").json
    assert 0.2499 < float(answer["certified_radius"]) < 0.25
