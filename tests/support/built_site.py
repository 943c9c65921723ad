"""Reading a built site as a reader would see it."""

import hashlib
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit


class Html(HTMLParser):
    """A page's main text, its tables' rows, and every element with its attributes."""

    def __init__(self, path):
        super().__init__()
        self.path, self.elements, self.rows = path, [], []
        self._text, self._in_article, self._in_cell = [], False, False
        self.feed(path.read_text(encoding="utf-8"))
        self.text = " ".join("".join(self._text).split())
        self.rows = [[" ".join(cell.split()) for cell in row] for row in self.rows]

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))
        self._in_article |= tag == "article"
        if tag == "tr":
            self.rows.append([])
        elif tag in ("td", "th"):
            self.rows[-1].append("")
            self._in_cell = True
        if tag in ("td", "th", "dd", "br", "text"):
            self.handle_data(" ")

    def handle_endtag(self, tag):
        self._in_article &= tag != "article"
        self._in_cell &= tag not in ("td", "th")

    def handle_data(self, data):
        if self._in_article:
            self._text.append(data)
        if self._in_cell:
            self.rows[-1][-1] += data

    @property
    def links(self):
        return [attrs[name] for _, attrs in self.elements for name in ("href", "src") if attrs.get(name)]


def read_page(site, path=""):
    """`path` is a generated page's, such as `runs/a/`."""
    return Html(site / "results" / path / "index.html")


def digests(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {str(file.relative_to(folder)): hashlib.sha256(file.read_bytes()).hexdigest() for file in files}


def broken_links(site):
    """Links that would fail under a sub-path: absolute ones, and those to no file of the site."""
    broken = []
    for file in site.rglob("index.html"):
        for link in Html(file).links:
            parts = urlsplit(link)
            if parts.path and not parts.scheme:
                target = (file.parent / unquote(parts.path)).resolve()
                if not target.is_relative_to(site) or not (
                    target.is_file() or (target / "index.html").exists()
                ):
                    broken.append((str(file.relative_to(site)), link))
    return broken


def configure(workspace, toml):
    """Add to benchlake.toml, and give the workspace as it now reads."""
    with (workspace.root / "benchlake.toml").open("a", encoding="utf-8") as file:
        file.write(f"\n{toml}\n")
    return workspace.open(workspace.root)
