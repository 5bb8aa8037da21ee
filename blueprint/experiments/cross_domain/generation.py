"""The report's steering, and the answers and curvatures that it gives."""

from __future__ import annotations

import copy
import math
from dataclasses import dataclass
from typing import Any

import measures
import torch

from steering.lab.language import Edit, LanguageModel


@dataclass(frozen=True)
class Arm:
    """One way of steering one setting's prompts."""

    setting: str
    direction: str
    """A style, or `random` for a fresh Gaussian direction for each prompt."""
    rotates: bool = True
    centre: int = measures.REPORT_CENTRE

    @property
    def name(self) -> str:
        """A name for its file."""
        return (
            f"{self.setting}-{self.direction}-{'rotate' if self.rotates else 'add'}-{self.centre}"
        )


def layer_weights(centre: int, depth: int) -> dict[int, float]:
    """The steered layers and their Gaussian weights, for a centre given in the report's layers."""
    scale = depth / measures.REPORT_DEPTH
    offsets = {layer: layer / scale - centre for layer in range(1, depth + 1)}
    return {
        layer: math.exp(-(offset**2) / (2 * measures.REPORT_SIGMA**2))
        for layer, offset in offsets.items()
        if abs(offset) <= measures.REPORT_HALF_WINDOW
    }


def source_layer(centre: int, depth: int) -> int:
    """The layer from which the direction is taken."""
    return round((centre - measures.REPORT_SOURCE_OFFSET) * depth / measures.REPORT_DEPTH)


def steer(
    hidden: torch.Tensor, unit: torch.Tensor, alpha: torch.Tensor, *, rotates: bool
) -> torch.Tensor:
    """cos α·h + (sin α + β)·v, where v is the unit direction at the length of h. Addition drops the cosine."""
    h, alpha = hidden.float(), alpha[:, None, None]
    v = unit[:, None, :] * h.norm(dim=-1, keepdim=True)
    return (
        (alpha.cos() * h if rotates else h) + (alpha.sin() + measures.BETA_PER_ALPHA * alpha) * v
    ).to(hidden.dtype)


class Prompts:
    """A setting's prompts, run once without steering. Steering starts at each prompt's last token."""

    def __init__(self, model: LanguageModel, prompts: list[str]) -> None:
        self.model = model
        system = {"role": "system", "content": measures.SYSTEM_PROMPT}
        chats = [[system, {"role": "user", "content": prompt}] for prompt in prompts]
        batch = model.padded(
            model.tokenizer.apply_chat_template(chats, add_generation_prompt=True)["input_ids"]
        )
        self._last, self._mask = batch["input_ids"][:, -1:], batch["attention_mask"][:, :-1]
        before = {key: value[:, :-1] for key, value in batch.items()}
        self._cache = model.model(**before, use_cache=True, logits_to_keep=1).cache

    def _edits(self, arm: Arm, units: torch.Tensor, alphas: torch.Tensor) -> dict[int, Edit]:
        def edit(weight: float) -> Edit:
            return lambda hidden: steer(hidden, units, weight * alphas, rotates=arm.rotates)

        return {
            layer: edit(weight)
            for layer, weight in layer_weights(arm.centre, len(self.model.blocks)).items()
        }

    def _continue(self, tokens: torch.Tensor, mask: torch.Tensor, cache: Any) -> torch.Tensor:
        """Log-probabilities after each of the tokens; the mask covers the cache and them."""
        positions = mask.cumsum(1)[:, -tokens.shape[1] :] - 1
        result = self.model.model(tokens, attention_mask=mask, position_ids=positions, cache=cache)
        return torch.log_softmax(result.logits, -1, dtype=torch.float32)

    def generate(
        self, arm: Arm, units: torch.Tensor, alphas: tuple[float, ...], length: int
    ) -> list[dict[str, Any]]:
        """The greedy answer to each prompt at each α, all in one batch."""
        prompts = torch.arange(len(self._last)).repeat(len(alphas))
        strengths = torch.tensor(alphas).repeat_interleave(len(self._last))
        answers: list[dict[str, Any]] = [
            {"alpha": alpha, "prompt": prompt, "tokens": [], "surprise": 0.0}
            for alpha in alphas
            for prompt in range(len(self._last))
        ]
        cache = copy.deepcopy(self._cache)
        cache.batch_select_indices(prompts)
        rows, tokens, mask = torch.arange(len(prompts)), self._last[prompts], self._mask[prompts]
        for _ in range(length):
            mask = torch.nn.functional.pad(mask, (0, 1), value=1)
            with self.model.edited(self._edits(arm, units[prompts[rows]], strengths[rows])):
                best, tokens = self._continue(tokens, mask, cache).max(-1)
            for row, token, logarithm in zip(
                rows.tolist(), tokens[:, 0].tolist(), best[:, 0].tolist(), strict=True
            ):
                answers[row]["tokens"].append(token)
                answers[row]["surprise"] -= logarithm
            going = torch.nonzero(tokens[:, 0] != self.model.tokenizer.eos_token_id)[:, 0]
            if len(going) == 0:
                break
            if len(going) < len(rows):
                cache.batch_select_indices(going)
                rows, tokens, mask = rows[going], tokens[going], mask[going]
        for answer in answers:
            answer["text"] = self.model.tokenizer.decode(answer["tokens"], skip_special_tokens=True)
            answer["own_perplexity"] = math.exp(answer.pop("surprise") / len(answer["tokens"]))
        return answers

    def _forced(self, answers: list[list[int]]) -> tuple[torch.Tensor, torch.Tensor, torch.Tensor]:
        """Log-probabilities along one given answer for each prompt, its tokens, and each token's share of it."""
        tokens = torch.nn.utils.rnn.pad_sequence(
            [torch.tensor(answer) for answer in answers], batch_first=True
        )
        lengths = torch.tensor([len(answer) for answer in answers])[:, None]
        mask = torch.nn.functional.pad(self._mask, (0, tokens.shape[1]), value=1)
        logarithms = self._continue(
            torch.cat([self._last, tokens[:, :-1]], 1), mask, copy.deepcopy(self._cache)
        )
        return logarithms, tokens, (torch.arange(tokens.shape[1]) < lengths) / lengths

    def perplexities(self, answers: list[list[int]]) -> list[float]:
        """Of one answer for each prompt, under the unsteered model."""
        logarithms, tokens, shares = self._forced(answers)
        return (-(logarithms.gather(2, tokens[..., None])[..., 0] * shares).sum(1)).exp().tolist()

    def output_curvatures(
        self, arm: Arm, units: torch.Tensor, answers: list[list[int]]
    ) -> list[float]:
        """κ in KL ≈ κα²/2, for the next-token distributions along each unsteered answer."""
        plain, _, shares = self._forced(answers)
        total = torch.zeros(len(answers))
        for alpha in (-measures.KAPPA_STEP, measures.KAPPA_STEP):
            with self.model.edited(self._edits(arm, units, torch.full((len(answers),), alpha))):
                steered = self._forced(answers)[0]
            total += ((plain.exp() * (plain - steered)).sum(-1) * shares).sum(1)
        return (total / measures.KAPPA_STEP**2).tolist()

    def path_curvatures(self, layer: int, answers: list[list[int]]) -> list[float]:
        """Turning angle over step length, along the path of each answer's activations on the unit sphere."""
        seen: list[torch.Tensor] = []

        def record(hidden: torch.Tensor) -> torch.Tensor:
            seen.append(torch.nn.functional.normalize(hidden.float(), dim=-1))
            return hidden

        with self.model.edited({layer: record}):
            self._forced(answers)
        curvatures = []
        for path, answer in zip(seen[0], answers, strict=True):
            steps = path[: len(answer)].diff(dim=0)
            angles = torch.cosine_similarity(steps[:-1], steps[1:], dim=-1).clamp(-1, 1).acos()
            curvatures.append(float(angles.mean() / steps.norm(dim=-1).mean()))
        return curvatures
