"""The design of a study: its outcome, subjects and confounders, and its folds and draws."""
