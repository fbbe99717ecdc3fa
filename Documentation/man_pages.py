# SPDX-License-Identifier: GPL-2.0-only
"""A Sphinx extension that fills an empty source directory with the man pages.

Each page only points at a page of the manual or at comments in a header.  The
directory must lie as deep as reference/, whose pages use relative paths.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

MANUAL = Path(__file__).resolve().parent
HEADER = "tools/lib/ktimer4.h"
# A call's name, its summary, and the rest up to the end of its prototype.
CALL_COMMENT = re.compile(r"\* (\w+)\(\) - (.*?)\n(.*?\*/.*?;)", re.DOTALL)

CALL = """
{name}
================================================================

Synopsis
--------

| #include <ktimer4.h>
| cc ... $(pkg-config \\--cflags \\--libs ktimer4)

Description
-----------

.. c:namespace:: man_{name}

.. kernel-doc:: {header}
   :identifiers: {name}

{structures}

Conventions
-----------

.. kernel-doc:: {header}
   :doc: Conventions

See also
--------

{others}
"""

STRUCTURE = """
.. kernel-doc:: {header}
   :identifiers: {name}
"""


class Page(NamedTuple):
    name: str
    section: int
    summary: str
    text: str


def from_manual(name: str, section: int, summary: str, source: str) -> Page:
    return Page(name, section, summary, (MANUAL / source).read_text())


def library_calls() -> Iterator[Page]:
    header = (MANUAL.parent / HEADER).read_text()
    documented = re.findall(r"\* (?:struct|typedef) (\w+) - ", header)

    for name, summary, rest in CALL_COMMENT.findall(header):
        structures = [
            STRUCTURE.format(header=HEADER, name=structure)
            for structure in documented
            if f"{structure} *" in rest
        ]
        others = sorted(set(re.findall(r"(kt4_\w+)\(\)", rest)) - {name})
        text = CALL.format(
            name=name,
            header=HEADER,
            structures="".join(structures),
            others=", ".join(f":manpage:`{page}(3)`" for page in ["libktimer4", *others]),
        )
        yield Page(name, 3, summary, text)


def write_sources(app: Any, config: Any) -> None:
    pages = [
        from_manual("ktimer4", 1, "run, watch and diagnose timers", "cli.rst"),
        from_manual("libktimer4", 3, "many timers behind one descriptor", "reference/library.rst"),
        from_manual("ktimer4", 4, "queues of timers", "reference/device.rst"),
        from_manual("ktimer4", 9, "timers for kernel modules", "reference/kernel.rst"),
        *library_calls(),
    ]

    Path(app.srcdir, "index.rst").write_text(".. toctree::\n   :glob:\n\n   *\n")
    config.man_pages = []
    for page in pages:
        source = f"{page.name}-{page.section}"
        Path(app.srcdir, f"{source}.rst").write_text(page.text)
        config.man_pages.append((source, page.name, page.summary, [], page.section))


def keep_link_text(app: Any, env: Any, link: Any, text: Any) -> Any:
    """The rest of the manual is not here to link to."""
    return text


def setup(app: Any) -> None:
    app.connect("config-inited", write_sources)
    app.connect("missing-reference", keep_link_text)
