# SPDX-License-Identifier: GPL-2.0-only
"""A Sphinx extension that refuses C examples which nothing compiles.

The manual must include its C from the sources.  Markdown cannot include, so each
C block of the README must be a run of lines from a program in tools/examples.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
# A directive, or a line that ends as a statement or a block does.
C_LINE = re.compile(r"^\s*#\s*(include|define)\b|[;{]\s*(/\*.*|//.*)?$", re.MULTILINE)


def is_c(language: str, text: str) -> bool:
    return language.lower() == "c" or bool(C_LINE.search(text))


def unindented(text: str) -> str:
    return "".join(f"\n{line.strip()}" for line in text.splitlines()) + "\n"


def readme_faults() -> Iterator[str]:
    readme = (ROOT / "README.md").read_text()
    programs = [unindented(path.read_text()) for path in ROOT.glob("tools/examples/*.c")]

    for block in FENCE.finditer(readme):
        language, text = block.groups()
        if is_c(language, text) and not any(unindented(text) in code for code in programs):
            line = readme.count("\n", 0, block.start()) + 1
            yield f"README.md:{line}: this C is in no program of tools/examples"


def is_from_sources(block: Any) -> bool:
    # kernel-doc copies each structure from its header.
    if str(block.source).endswith(".h"):
        return True
    # Only literalinclude gives a block this attribute.
    included = Path(block.get("source", "/")).resolve()
    return any(included.is_relative_to(ROOT / top) for top in ("ktimer4", "tools"))


def page_faults(doctree: Any) -> Iterator[str]:
    for block in doctree.findall(lambda node: node.tagname == "literal_block"):
        if is_c(block.get("language", ""), block.astext()) and not is_from_sources(block):
            yield f"{block.source}:{block.line}: use literalinclude to take this C from a source"


def check(app: Any, env: Any) -> None:
    faults = list(readme_faults())
    for page in sorted(env.found_docs):
        faults += page_faults(env.get_doctree(page))
    if faults:
        raise SystemExit("\n".join(faults))


def setup(app: Any) -> None:
    app.connect("env-check-consistency", check)
