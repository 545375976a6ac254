"""What the three plugins share. This package is not a plugin and imports none of them."""

__version__ = "0.3.0"
