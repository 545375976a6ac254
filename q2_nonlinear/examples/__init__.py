"""Usage examples. Each shows one action."""
