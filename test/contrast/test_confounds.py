"""Each control catches the confound that is planted for it, and passes a clean set."""

import io
import zlib

import numpy as np
import pytest

from steering.lab.contrast.controlling import examine
from steering.lab.contrast.picture import plot_controls
from steering.lab.contrast.rows import Row

FEATURES = {"glad": (0, 1), "sad": (0, -1), "dear": (1, 5), "forum": (2, 5), "sport": (3, 5)}


class WordModel:
    """Known words have an axis each, length has axis 4, and the output reads only the mood, axis 0.

    Its first layer is noise.
    """

    def activations(self, texts):
        result = []
        for text in texts:
            layers = np.random.default_rng(zlib.crc32(text.encode())).normal(0, 0.3, (2, 16))
            layers[1, 4] += len(text.split()) / 2
            for axis, size in (FEATURES[word] for word in text.split() if word in FEATURES):
                layers[1, axis] += size
            result.append(layers)
        return np.array(result)

    def margins(self, texts, outputs, shifts):
        return (self.activations(texts)[:, 1] + shifts.get(2, 0))[:, 0]

    def token_count(self, text):
        return len(text.split())

    output_index = ["glad", "sad"].index
    output_name = ["glad", "sad"].__getitem__


def sentences(seed, plant):
    """`plant` may change a row's words and fields, given its label and a number in [0, 1)."""
    random, rows = np.random.default_rng(seed), []
    for n in range(120):
        bad, words = (
            n % 2 == 0,
            [f"w{word}" for word in random.integers(10**6, size=random.integers(4, 8))],
        )
        words[2] = "glad" if bad else "sad"
        fields = {"source": f"s{n // 2 % 3}", "category": f"c{n // 2 % 2}"}
        plant(words, fields, bad, random.random())
        rows.append(Row(" ".join(words), "bad" if bad else "good", **fields))
    return rows


def clean(words, fields, bad, chance):
    pass


def longer(words, fields, bad, chance):
    words += [f"{words[0]}x{n}" for n in range(12 * (bad and chance < 0.8))]


def greeting(words, fields, bad, chance):
    words[0] = "dear" if bad and chance < 0.7 else words[0]


def odd_source(words, fields, bad, chance):
    if bad and chance < 0.6:
        words[1], fields["source"] = "forum", "$forum^$"


def mislabelled(words, fields, bad, chance):
    words[2] = "sad" if chance < 0.7 else words[2]


def no_signal(words, fields, bad, chance):
    words[2] = "glad" if chance < 0.5 else "sad"


def uneven_topics(words, fields, bad, chance):
    fields["category"] = words[1] = "sport" if chance < (0.85 if bad else 0.15) else words[1][0]


def examined(plant):
    return examine(
        WordModel(), {"general": sentences(0, plant)}, sentences(1, plant), 2, ["glad", "sad"]
    )


def flagged(report):
    return {name for name, found in report["controls"].items() if found["flagged"]}


def test_a_clean_set_passes_every_control():
    found = examined(clean)["controls"]
    assert [control["flagged"] for control in found.values()] == [False] * 7
    assert found["bootstrap"]["flips"][0] > 0.05 > found["bootstrap"]["flips"][1]
    assert found["shuffled_labels"]["effect"] == pytest.approx(2, abs=0.2)


@pytest.mark.parametrize(
    ("plant", "caught_by"),
    [
        (longer, {"lengths"}),
        (greeting, {"templates"}),
        (odd_source, {"sources"}),
        (mislabelled, {"relabelling"}),
        (no_signal, {"bootstrap", "shuffled_labels", "relabelling", "sources"}),
        (uneven_topics, {"designs"}),
    ],
)
def test_a_planted_confound_is_caught(plant, caught_by):
    assert flagged(examined(plant)) == caught_by


def test_a_controlled_design_beats_a_confounded_one_on_held_out_prompts():
    sets = {"general": sentences(0, greeting), "controlled": sentences(2, clean)}
    found = examine(WordModel(), sets, sentences(1, clean), 2, ["glad", "sad"])["controls"][
        "designs"
    ]
    assert found["flagged"]
    assert (
        found["designs"]["controlled"]["interval"][0]
        > 1.5 * found["designs"]["general"]["interval"][1]
    )


def test_names_stay_text_in_the_picture():
    figure = plot_controls(examined(odd_source))
    figure.savefig(io.BytesIO(), dpi=20)
    assert "$forum^$" in [label.get_text() for label in figure.axes[2].get_yticklabels()]
