# SPDX-License-Identifier: GPL-2.0-only
"""Sphinx's settings.  scripts/docs sets LINUX_SOURCE, where kernel-doc is."""

import os
import sys
from pathlib import Path

here = Path(__file__).resolve().parent
linux = Path(os.environ["LINUX_SOURCE"])
sys.path += [str(here), str(linux / "Documentation/sphinx")]

project = "ktimer4"
version = release = (here.parent / "ktimer4/version.h").read_text().split('"')[1]

extensions = ["kerneldoc", "compiled_examples"]
kerneldoc_bin = str(linux / "scripts/kernel-doc")
kerneldoc_srctree = str(here.parent)
# Have kernel-doc's warnings fail the build too.
os.environ["KDOC_WERROR"] = "1"

primary_domain = "c"
highlight_language = "none"

html_show_copyright = False
html_theme_options = {"page_width": "1100px", "fixed_sidebar": True}

man_make_section_directory = True
