"""Trials that the generator does not cover: other inputs, other claims, and real differences."""
