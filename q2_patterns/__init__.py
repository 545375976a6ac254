"""What the three plugins share. This package is not a plugin and imports none of them."""

from importlib.metadata import version

__version__ = version("q2-patterns")
