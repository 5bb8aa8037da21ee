"""Observations, never verdicts: contrast sets, language models, sweeps and plots."""
