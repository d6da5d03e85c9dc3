"""Sphinx's settings for the site that `scripts/docs` builds."""

import sys
from pathlib import Path

import sepset

sys.path.append(str(Path(__file__).with_name("_site")))

project = "sepset"
release = sepset.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "api_reference"]

nitpicky = True
myst_heading_anchors = 3  # the anchors that GitHub gives
smartquotes = False  # or "em" would not be what one types, and --json would lose a hyphen

autodoc_typehints = "none"  # they name private aliases
autosummary_generate = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"sepset {release}"
html_static_path = ["_site/static"]
html_css_files = ["manual.css"]
html_copy_source = False
html_show_copyright = False
