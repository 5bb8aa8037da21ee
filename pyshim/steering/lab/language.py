"""A Hugging Face model whose activations are read and edited. Needs the `lm` extra."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from steering.errors import InputError

try:
    import torch
    import transformers
except ModuleNotFoundError as error:
    raise InputError(None, None, f"this needs {error.name}: pip install 'steering[lm]'") from error

Floats = NDArray[np.floating[Any]]
Edit = Callable[[torch.Tensor], torch.Tensor]
"""Changes a layer's output, of the shape (batch, position, width)."""

_BATCH = 32


@dataclass(frozen=True)
class Recipe:
    """Everything that decides which activations a text gives. Fields left as None are filled in on loading."""

    model: str
    revision: str | None = None
    token: str | None = None
    """`last`, `first`, or `mean`, which leaves out a causal model's first token, an outlier in every text."""
    chat: bool | None = None
    max_tokens: int = 256
    """A longer text loses its end; the chat template around it is kept whole."""
    dtype: str = "float32"
    chat_template: str | None = None
    weights_sha256: str | None = None
    tokenizer_sha256: str | None = None


class LanguageModel:
    """A causal language model, a text classifier or a bare encoder. Layer k is the output of the k-th block."""

    def __init__(self, recipe: Recipe) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            folder = self._load(recipe)
        except (OSError, ValueError) as error:
            kind = "" if Path(recipe.model).is_dir() else "is no folder, and by name it "
            cause = f"{kind}cannot be loaded: {str(error).splitlines()[0]}"
            raise InputError(recipe.model, None, cause) from error
        depth = self.model.config.get_text_config().num_hidden_layers
        lists = [
            m
            for m in self.model.modules()
            if isinstance(m, torch.nn.ModuleList) and len(m) == depth
        ]
        if not lists:
            raise InputError(
                recipe.model, None, f"has no list of {depth} blocks to read activations from"
            )
        self.blocks = lists[0]
        self.recipe = self._frozen(recipe, folder)

    def _load(self, recipe: Recipe) -> Path:
        found = transformers.utils.cached_file(
            recipe.model, "config.json", revision=recipe.revision
        )
        source: dict[str, Any] = {"revision": recipe.revision, "trust_remote_code": False}
        config = transformers.AutoConfig.from_pretrained(recipe.model, **source)
        if config.is_encoder_decoder:
            raise ValueError("encoder-decoder models are not supported")
        architecture = (config.architectures or [""])[0]
        self.causal = architecture.endswith(("CausalLM", "LMHeadModel"))
        self.classifier = architecture.endswith("SequenceClassification")
        kind: Any = transformers.AutoModel
        if self.causal or self.classifier:
            kind = (
                transformers.AutoModelForCausalLM
                if self.causal
                else transformers.AutoModelForSequenceClassification
            )
        self.model: Any = kind.from_pretrained(
            recipe.model, dtype=recipe.dtype, use_safetensors=True, **source
        ).eval()
        self.tokenizer: Any = transformers.AutoTokenizer.from_pretrained(recipe.model, **source)
        return Path(str(found)).parent

    def _frozen(self, asked: Recipe, folder: Path) -> Recipe:
        """The recipe with nothing left open. What it already fixed must not have changed."""
        chat = bool(self.tokenizer.chat_template) if asked.chat is None else asked.chat
        if chat and not self.tokenizer.chat_template:
            raise InputError(asked.model, None, "has no chat template")
        weights = hashlib.sha256()
        for file in sorted(folder.glob("*.safetensors")):
            with file.open("rb") as stream:
                weights.update(hashlib.file_digest(stream, "sha256").digest())
        vocabulary = json.dumps(sorted(self.tokenizer.get_vocab().items()))
        local = Path(asked.model).is_dir()
        found = Recipe(
            model=str(Path(asked.model).resolve()) if local else asked.model,
            revision=None if local else folder.name,
            token=asked.token or ("last" if self.causal else "first"),
            chat=chat,
            max_tokens=min(asked.max_tokens, self.tokenizer.model_max_length - 2),
            dtype=asked.dtype,
            chat_template=self.tokenizer.get_chat_template() if chat else None,
            weights_sha256=weights.hexdigest(),
            tokenizer_sha256=hashlib.sha256(vocabulary.encode()).hexdigest(),
        )
        for key in ("chat_template", "weights_sha256", "tokenizer_sha256"):
            if asdict(asked)[key] not in (None, asdict(found)[key]):
                raise InputError(
                    asked.model, key, "has changed since the direction was made; make it again"
                )
        return found

    def require_layer(self, layer: int) -> int:
        """The layer, if the model has it."""
        if not 1 <= layer <= len(self.blocks):
            cause = f"is {layer}, and the model has the layers 1 to {len(self.blocks)}"
            raise InputError(self.recipe.model, "--layer", cause)
        return layer

    def token_count(self, text: str) -> int:
        """The length of the text alone, before truncation."""
        return len(self.tokenizer(text, add_special_tokens=False).input_ids)

    def encode(self, text: str) -> list[int]:
        """The tokens that the model is given for a text."""
        tokens = self.tokenizer(text, add_special_tokens=False).input_ids
        if len(tokens) > self.recipe.max_tokens:
            text = self.tokenizer.decode(tokens[: self.recipe.max_tokens])
        if self.recipe.chat:
            turn = [{"role": "user", "content": text}]
            text = self.tokenizer.apply_chat_template(
                turn, add_generation_prompt=True, tokenize=False
            )
        return list(self.tokenizer(text, add_special_tokens=not self.recipe.chat).input_ids)

    def padded(self, sequences: Sequence[Sequence[int]]) -> dict[str, torch.Tensor]:
        """A batch. A causal model's is padded on the left, so that every text ends at the last position."""
        tokens = torch.full(
            (len(sequences), max(map(len, sequences))), self.tokenizer.pad_token_id or 0
        )
        mask = torch.zeros_like(tokens)
        for row, sequence in enumerate(sequences):
            place = slice(-len(sequence), None) if self.causal else slice(len(sequence))
            tokens[row, place], mask[row, place] = torch.tensor(sequence), 1
        positions = {"position_ids": (mask.cumsum(1) - 1).clamp(min=0)} if self.causal else {}
        return {"input_ids": tokens, "attention_mask": mask, **positions}

    @contextmanager
    def edited(self, edits: Mapping[int, Edit]) -> Iterator[None]:
        """Passes the output of each of these layers through its edit."""

        def hook(edit: Edit) -> Callable[..., Any]:
            return lambda _, __, out: (
                (edit(out[0]), *out[1:]) if isinstance(out, tuple) else edit(out)
            )

        with ExitStack() as stack:
            for layer, edit in edits.items():
                stack.enter_context(self.blocks[layer - 1].register_forward_hook(hook(edit)))
            yield

    def _batches(self, texts: Sequence[str]) -> Iterator[tuple[list[int], dict[str, Any]]]:
        """Texts of like length together, with their places in the list."""
        encoded = [self.encode(text) for text in texts]
        order = sorted(range(len(texts)), key=lambda index: len(encoded[index]))
        for start in range(0, len(order), _BATCH):
            rows = order[start : start + _BATCH]
            only_last = {"logits_to_keep": 1, "use_cache": False} if self.causal else {}
            yield rows, self.padded([encoded[row] for row in rows]) | only_last

    def _shares(self, mask: torch.Tensor) -> torch.Tensor:
        """How much each position counts under the token rule."""
        count, length = mask.cumsum(1), mask.sum(1, keepdim=True)
        if self.recipe.token == "mean":
            chosen = (count > self.causal) | (length == 1)
        else:
            chosen = count == (length if self.recipe.token == "last" else 1)
        chosen = chosen & mask.bool()
        return chosen / chosen.sum(1, keepdim=True)

    def activation_batches(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Floats]]:
        """Places in the list, and the activations of those texts, of the shape (text, layer, width)."""
        for rows, batch in self._batches(texts):
            yield rows, self._activations(batch)

    def _activations(self, batch: dict[str, Any]) -> Floats:
        shares, pooled = self._shares(batch["attention_mask"]), []

        def record(hidden: torch.Tensor) -> torch.Tensor:
            pooled.append(torch.einsum("bp,bpw->bw", shares, hidden.float()))
            return hidden

        with (
            torch.inference_mode(),
            self.edited(dict.fromkeys(range(1, len(self.blocks) + 1), record)),
        ):
            self.model(**batch)
        return torch.stack(pooled, dim=1).numpy()

    def activations(self, texts: Sequence[str]) -> Floats:
        """Of the shape (text, layer, width), where layer k is at index k − 1."""
        return _in_order(list(self.activation_batches(texts)))

    def _logits(self, batch: dict[str, Any]) -> torch.Tensor:
        """Of the next token, or of each class."""
        if not (self.causal or self.classifier):
            cause = "has no outputs; use a causal model or a text classifier"
            raise InputError(self.recipe.model, None, cause)
        with torch.inference_mode():
            logits = self.model(**batch).logits.float()
        return logits[:, -1] if self.causal else logits

    def mean_probabilities(self, texts: Sequence[str]) -> Floats:
        """Of each output, over the texts."""
        sums = [self._logits(batch).softmax(-1).sum(0).numpy() for _, batch in self._batches(texts)]
        return np.sum(sums, axis=0) / len(texts)

    def margins(
        self, texts: Sequence[str], outputs: tuple[int, int], shifts: Mapping[int, Floats]
    ) -> Floats:
        """The first output's logit less the second's, with each layer's shift at every position."""

        def adding(shift: Floats) -> Edit:
            return lambda hidden: hidden + torch.as_tensor(shift).to(hidden.dtype)

        with self.edited({layer: adding(shift) for layer, shift in shifts.items()}):
            pairs = [
                (rows, self._logits(b)[:, outputs].numpy()) for rows, b in self._batches(texts)
            ]
        return np.subtract(*_in_order(pairs).T)

    def output_name(self, index: int) -> str:
        """The token, or the class."""
        return self.tokenizer.decode([index]) if self.causal else self.model.config.id2label[index]

    def output_index(self, answer: str) -> int:
        """The class of that name, or the first token of that continuation."""
        if self.causal and answer:
            return int(self.tokenizer(answer, add_special_tokens=False).input_ids[0])
        classes = {name.lower(): index for index, name in self.model.config.id2label.items()}
        if answer.lower() not in classes:
            raise InputError(
                None, "--answers", f"`{answer}` is not one of the classes {', '.join(classes)}"
            )
        return int(classes[answer.lower()])


def _in_order(batches: list[tuple[list[int], Floats]]) -> Floats:
    places = np.concatenate([rows for rows, _ in batches])
    return np.concatenate([values for _, values in batches])[np.argsort(places)]
