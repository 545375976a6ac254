"""The design of a study, and the resampling, tests and scores that respect it."""
