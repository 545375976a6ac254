"""Sphinx's settings. `scripts/site/build.py` gathers the pages that it reads."""

from q2_patterns import __version__

project = "q2-patterns"
release = __version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

# A link to a heading is written as it is for the repository's own viewer.
myst_heading_anchors = 4
myst_enable_extensions = ["deflist"]
# Quotes and double hyphens stand for what users type.
smartquotes = False

default_role = "literal"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True
# Without this, an attribute such as `embedding_` loses its underscore.
strip_signature_backslash = True
# scikit-learn adds these, with links into its own manual.
autodoc_default_options = {"exclude-members": "set_fit_request, set_score_request, set_output"}

html_theme = "furo"
html_title = f"q2-patterns {release}"
html_show_copyright = False
html_copy_source = False
# Summaries are fetched, which a browser refuses for a site that is opened from disk.
html_show_search_summary = False
