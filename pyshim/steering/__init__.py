"""Kernel-checked proofs that steering a neural network flips one prediction and keeps another."""
