"""Eigenvectors, PCA, t-SNE and the axes that they give."""
