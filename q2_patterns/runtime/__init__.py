"""Parallel maps, memory, compiling, fingerprints and the wording of messages."""
