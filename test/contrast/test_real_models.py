"""`direction` and `controls` on real Hugging Face models, which are downloaded by name."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers

from steering import InputError
from steering.lab.contrast import controls, direction, prepare
from steering.lab.contrast.prepared import Prepared
from steering.lab.language import LanguageModel, Recipe
from steering.readers import read_vector

torch.set_num_threads(1)  # the batches are tiny, and more threads only spin

CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
CHAT = "HuggingFaceTB/SmolLM2-135M-Instruct"
SENTENCES = Path(__file__).parents[2] / "blueprint/experiments/distilbert/sentences.jsonl"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "set.jsonl").write_text("".join(SENTENCES.read_text().splitlines(True)[:24]))
    prepare(tmp_path / "set.jsonl", output_dir=tmp_path, test_fraction=0.1)
    return tmp_path


@pytest.fixture
def tiny(tmp_path):
    """A causal model in a folder, with the chat model's tokenizer."""
    sizes = {
        "hidden_size": 8,
        "intermediate_size": 8,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
    }
    transformers.LlamaForCausalLM(
        transformers.LlamaConfig(vocab_size=49152, **sizes)
    ).save_pretrained(tmp_path / "tiny")
    transformers.AutoTokenizer.from_pretrained(CHAT).save_pretrained(tmp_path / "tiny")
    return tmp_path / "tiny"


def test_a_sentiment_direction_is_the_mean_difference_and_passes_its_controls(cli, folder):
    (folder / "test.jsonl").unlink()  # no step reads it until asked
    record = cli("contrast", "direction", folder, "--model", CLASSIFIER, "--json").json
    assert len(record["recipe"]["revision"]) == 40
    encoder = transformers.AutoModel.from_pretrained(CLASSIFIER)
    tokenizer, rows = (
        transformers.AutoTokenizer.from_pretrained(CLASSIFIER),
        Prepared(folder).rows("train"),
    )
    with torch.no_grad():
        states = encoder(
            **tokenizer([row.prompt for row in rows], padding=True, return_tensors="pt")
        )[0][:, 0]
    bad = torch.tensor([row.label == "bad" for row in rows])
    expected = states[bad].mean(0) - states[~bad].mean(0)
    np.testing.assert_allclose(
        read_vector("direction.safetensors:layer_6", folder), expected, atol=1e-4
    )

    outcome = cli("contrast", "controls", folder, "--layer", 5, "--compare", folder)
    assert "'POSITIVE' against 'NEGATIVE'" in outcome.out
    report = json.loads((folder / "controls.json").read_text())
    assert report["controls"]["shuffled_labels"]["flagged"] is False
    assert report["controls"]["designs"]["designs"]["general (compared)"]["effect"] > 5
    assert (folder / "controls.png").read_bytes().startswith(b"\x89PNG")
    assert "test.jsonl" in cli("contrast", "controls", folder, "--split", "test").err


def test_padding_changes_nothing_and_truncation_keeps_the_chat_template(tiny):
    model = LanguageModel(Recipe(str(tiny), max_tokens=4))
    texts = ["one two three four five six", "one", "one two three four"]
    together = model.activations(texts)
    np.testing.assert_allclose(together[1], model.activations(["one"])[0], atol=1e-6)
    np.testing.assert_allclose(together[0], together[2], atol=1e-6)
    assert model.tokenizer.decode(model.encode(texts[0])).endswith(
        "four<|im_end|>\n<|im_start|>assistant\n"
    )


def test_what_a_direction_froze_must_not_change(folder, tiny):
    record = direction(folder, model=tiny, layer=2)
    assert (record["recipe"]["token"], record["recipe"]["chat"]) == ("last", True)
    assert read_vector("direction.safetensors", folder).shape == (8,)
    assert controls(folder)["controls"]["relabelling"]["summary"] == "needs --answers"
    with pytest.raises(InputError, match="was not written by"):
        direction(folder, model=tiny, output=tiny / "model.safetensors")
    (tiny / "chat_template.jinja").write_text("{{ messages[0].content }}")
    with pytest.raises(InputError, match="chat_template: has changed"):
        controls(folder)
    prepare(folder / "set.jsonl", output_dir=folder, seed="another")
    with pytest.raises(InputError, match="another training split"):
        controls(folder)


def test_pickled_weights_are_never_loaded(folder, tiny):
    shutil.move(tiny / "model.safetensors", tiny / "pytorch_model.bin")
    with pytest.raises(InputError, match=r"model\.safetensors"):
        direction(folder, model=tiny)
