"""Our speed beside the original programs, one module per family of methods."""
