"""Semantic types, their stored results, formats and transformers."""
