"""The level at which a p-value or a q-value is called significant."""

SIGNIFICANT = 0.05
