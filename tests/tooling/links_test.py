"""Every relative link in the README and the manual leads to a file, and to a heading if it names one."""

import re
import tempfile
import unittest
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

ROOT = Path(__file__).resolve().parents[2]

FENCED_CODE = re.compile(r"^ *```.*?^ *```", re.MULTILINE | re.DOTALL)
CODE_SPAN = re.compile(r"`[^`\n]*`")
LINK = re.compile(r'\]\(([^)\s]+)|(?:src|href)="([^"]+)"')
HEADING = re.compile(r"^#+ (.+)$", re.MULTILINE)


def prose_of(page):
    return FENCED_CODE.sub("", page.read_text())


def anchors_of(page):
    """As GitHub makes them: lower case, hyphens for spaces, no other punctuation, and a number on each repeat."""
    headings = HEADING.findall(prose_of(page))
    counts = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {f"{name}-{repeat}" if repeat else name for name, count in counts.items() for repeat in range(count)}


def broken_links(page):
    broken = []
    for match in LINK.finditer(CODE_SPAN.sub("", prose_of(page))):
        link = urlsplit(match[1] or match[2])
        if link.scheme:
            continue
        target = page.parent / unquote(link.path) if link.path else page
        if not target.exists() or (link.fragment and link.fragment not in anchors_of(target)):
            broken.append(link.geturl())
    return broken


class Links(unittest.TestCase):
    def test_all_links_resolve(self):
        folders = ("calibrate", "configs", "docs", "models", "tests")
        for page in (ROOT / "README.md", *(page for name in folders for page in sorted((ROOT / name).rglob("*.md")))):
            with self.subTest(str(page.relative_to(ROOT))):
                self.assertEqual(broken_links(page), [])

    def test_the_users_pages_link_only_to_what_is_installed_with_them(self):
        docs = ROOT / "docs"
        for page in set(docs.rglob("*.md")) - {docs / "architecture.md", docs / "development.md"}:
            links = [urlsplit(match[1] or match[2]) for match in LINK.finditer(CODE_SPAN.sub("", prose_of(page)))]
            targets = [(page.parent / link.path).resolve() for link in links if not link.scheme]
            self.assertEqual([target for target in targets if not target.is_relative_to(docs)], [], page.name)

    def test_a_missing_file_or_heading_is_found(self):
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder, "page.md")
            page.write_text(
                "# The host's `waits`\n```\n# comment\n```\n"
                "[a](#the-hosts-waits) [b](page.md#comment) [c](gone.md) [d](https://example.org/#e) `[f](code)`"
            )
            self.assertEqual(broken_links(page), ["page.md#comment", "gone.md"])
