"""The result of `report()`."""

import html
import os

from .. import _core
from .._calls import call
from ..errors import BadInput


class Page:
    """A web page that needs no other file. A notebook shows it in a frame."""

    def __init__(self, markup: str) -> None:
        self.html: str = markup

    def __repr__(self) -> str:
        return f"<linkcast.Page of {len(self.html.encode()) // 1024} KiB; save('report.html') writes it>"

    def _repr_html_(self) -> str:
        # The sandbox keeps the page's script and styles apart from the notebook.
        frame = 'title="linkcast report" sandbox="allow-scripts" style="width: 100%; height: 720px; border: 0"'
        return f'<div><iframe {frame} srcdoc="{html.escape(self.html)}"></iframe></div>'

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes NAME.html. An older file stays as it was if that fails."""
        output = os.fspath(path)
        if not output.lower().endswith((".html", ".htm")):
            raise BadInput(f"{output}: a report is a web page; give a name that ends in .html")
        call(_core.write_text, output, self.html, [])
