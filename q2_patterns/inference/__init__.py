"""Tests, sizes and held-out scores, under any design."""
