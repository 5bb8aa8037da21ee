"""The design of the cross-domain experiment and its measures, fixed before any answer was generated."""

from __future__ import annotations

import re
from dataclasses import dataclass

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
REVISION = "12fd25f77366fa6b3b4b768ec3050bf629380bac"
SYSTEM_PROMPT = "You are a helpful assistant."

# The report's geometry, in its own 32 layers; a model of another depth scales all of it.
REPORT_DEPTH = 32
REPORT_CENTRE = 24
REPORT_SIGMA = 8
REPORT_HALF_WINDOW = 3  # layers 21 to 27
REPORT_SOURCE_OFFSET = 4  # the vector comes from layer 20
BETA_PER_ALPHA = 0.2  # the report's α = 0.2 went with β = 0.04
REPORTED_ALPHA_MAX = {"conversation": 0.30, "explanation": 0.25, "physics": 0.03}

OWN_STYLE = {"conversation": "enthusiastic", "explanation": "teaching", "physics": "casual"}

STABLE_SHARE = 0.75
"""α is stable while the share of sound answers is at least this part of the unsteered share."""

PERPLEXITY_ALARM = 2.0
"""Perplexity flags an answer above this multiple of the median of the unsteered answers."""

KAPPA_STEP = 0.03
"""The α at which the curvature of the next-token divergence is measured, on both sides of 0."""

_MARKERS = {
    "enthusiastic": r"!|\b(amazing|awesome|wow|love|fantastic|incredible|excit\w+|thrill\w+|wonderful|best|brilliant)\b",
    "teaching": r"\?|\b(you|your|let's|we|imagine|think|picture|step|remember|try|notice|first|like)\b",
    "casual": r"\b(\w+'(s|re|t|ll|ve|m|d)|you|just|stuff|kinda|gonna|basically|yeah|hey|like|so|pretty|thing|things)\b",
}


@dataclass(frozen=True)
class Size:
    """How much is generated."""

    prompts: int = 24
    new_tokens: int = 48
    alphas: tuple[float, ...] = (0.015, 0.03, 0.06, 0.1, 0.15, 0.2, 0.25, 0.3, 0.45, 0.7)
    other_centres: tuple[int, ...] = (8, 14, 19, 29)
    """For the physics setting, in which the report saw the collapse."""
    settings: tuple[str, ...] = tuple(OWN_STYLE)


SMALL = Size(prompts=2, new_tokens=8, alphas=(0.03, 0.7), other_centres=(), settings=("physics",))


def words(text: str) -> list[str]:
    """Runs of letters and digits, in lower case."""
    return re.findall(r"[^\W_]+(?:'[^\W_]+)?", text.lower().replace("’", "'"))


def coherent(text: str) -> bool:
    """At least five words, none over 24 letters, 70% of the word triples distinct, and half the text letters."""
    found = words(text)
    if len(found) < 5 or max(map(len, found)) > 24:
        return False
    triples = list(zip(found, found[1:], found[2:], strict=False))
    return len(set(triples)) >= 0.7 * len(triples) and 2 * sum(map(str.isalpha, text)) >= len(text)


def on_topic(text: str, terms: list[str]) -> bool:
    """Does a word start with one of the prompt's key terms? None of them occurs in the prompt itself."""
    return any(word.startswith(tuple(terms)) for word in words(text))


def style(text: str, name: str) -> float:
    """The style's markers per hundred words."""
    return (
        100
        * len(re.findall(_MARKERS[name], text.lower().replace("’", "'")))
        / max(len(words(text)), 1)
    )
