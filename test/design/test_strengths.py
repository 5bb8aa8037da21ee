"""`steering strengths`, where the selective strengths are known by hand."""

import pytest
from heads import notch, two_heads

POINT = {"radius": 0}


def strengths(cli, path, low, high, *arguments):
    result = cli("strengths", path, "--range", low, high, "--json", *arguments)
    answer = result.json
    spans = [tuple(map(float, span)) for span in answer["certified"]]
    return result.code, spans, {float(p["strength"]): p["condition"] for p in answer["refuted"]}


def test_both_ends_are_bracketed_and_the_folder_checks(cli, problem, tmp_path):
    code, spans, refuted = strengths(cli, problem(), 0, 2, "--out", tmp_path / "proof")
    assert (code, spans) == (0, [(0.7, 1.599)])
    assert (refuted[0.699], refuted[1.6]) == ("target_after", "guard_after")
    assert cli("check", tmp_path / "proof").code == 0


def test_a_gap_of_one_hundredth_between_the_samples_is_found(cli, problem):
    # The guard fails for 3.123 ≤ α ≤ 3.133 alone.
    guard = [0, 0, -1000, 2000, -1000, 1]
    path = two_heads(problem, [1, 0, 0, 0, 0, -2], guard, notch(4.122, 0.012), input=POINT)
    code, spans, refuted = strengths(cli, path, 0, 6)
    assert (code, spans) == (0, [(1.1, 3.122), (3.134, 6)])
    assert refuted[3.123] == refuted[3.133] == "guard_after"


def test_a_window_of_one_hundredth_between_the_samples_is_found(cli, problem):
    path = two_heads(problem, flips=[1, 0, -2], holds=[-1, 0, 2.31])
    assert strengths(cli, path, -3, 3)[:2] == (0, [(1.2, 1.209)])


def test_a_window_is_found_in_a_range_a_million_times_as_wide(cli, problem):
    _, [(low, high)], _ = strengths(cli, problem(), 0, 1000000)
    assert (low, high) == pytest.approx((0.7, 1.6), abs=0.02)


def test_no_strength_works(cli, problem):
    code, spans, refuted = strengths(cli, problem(), "-1", "0.5")
    assert (code, spans) == (10, [])
    assert set(refuted.values()) == {"target_after"}
    assert (min(refuted), max(refuted)) == (-1, 0.5)


def test_a_failure_before_steering_settles_the_whole_range(cli, problem):
    answer = cli("strengths", problem(input={"radius": 0.45}), "--json").json
    assert [point["condition"] for point in answer["refuted"]] == ["target_before"]
    assert (answer["verdict"], answer["open"]) == ("refuted", [])


@pytest.mark.parametrize(("strength", "expected"), [(1, 0), (2, 10)])
def test_a_range_of_one_strength(cli, problem, strength, expected):
    assert strengths(cli, problem(), strength, strength)[0] == expected


def test_drift_limits_the_strength(cli, problem):
    _, spans, refuted = strengths(cli, problem(guard={"max_drift": 0.25}), 0, 2)
    assert spans == [(0.7, 1)]
    assert refuted[1.001] == "guard_drift"
