import runpy
from pathlib import Path

from setuptools import find_packages, setup

ROOT = Path(__file__).parent
PLUGINS = ["nonlinear", "propembed", "rulemine"]

# Bounds stay loose, and QIIME 2 itself is left out, so that installing into a
# QIIME 2 environment moves none of its pinned libraries.
REQUIREMENTS = [
    "biom-format>=2.1.12",
    "charset-normalizer>=3.0",
    "h5py>=3.7",
    "jinja2>=3.0",
    "networkx>=2.8",
    "numba>=0.56",
    "numpy>=1.23",
    "pandas>=1.5",
    "plotly>=5.18",
    # QIIME 2 up to 2025.10 has no plotly, and plotly 6 would upgrade the narwhals of 2024.10.
    "plotly<6; python_version < '3.11'",
    "scikit-bio>=0.5.8",
    "scikit-learn>=1.2",
    "scipy>=1.10",
    "threadpoolctl>=3.1",
    "tqdm>=4.60",
]

setup(
    name="q2-patterns",
    version=runpy.run_path(str(ROOT / "q2_patterns/__init__.py"))["__version__"],
    description="QIIME 2 plugins that find the patterns PCoA misses, and say how sure they are.",
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="BSD-3-Clause",
    python_requires=">=3.10",
    packages=find_packages(include=["q2_*"]),
    package_data={"": ["citations.bib"], "q2_patterns.report": ["assets/*.*", "assets/*/*.js"]},
    install_requires=REQUIREMENTS,
    extras_require={
        "test": ["hypothesis", "pillow", "playwright", "pytest", "pyyaml", "build"],
        "docs": ["furo", "myst-parser", "playwright", "pyyaml", "sphinx>=7.3"],
    },
    entry_points={
        "qiime2.plugins": [f"q2-{name}=q2_{name}.plugin_setup:plugin" for name in PLUGINS],
    },
    zip_safe=False,
)
