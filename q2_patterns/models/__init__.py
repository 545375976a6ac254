"""Learners that several plugins use, and the baselines."""
