"""Nonlinear ordinations, separability, clusters and networks (Durán et al. 2021)."""
