"""Property embeddings of ASVs, and classifiers built on them (Tataru & David 2020)."""
