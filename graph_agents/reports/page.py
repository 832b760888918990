"""A page of HTML with no script and no link: it shows in a notebook, and saves as one file."""

from dataclasses import dataclass, field
from typing import Any

import jinja2
from markupsafe import Markup

from graph_agents.files.saving import PathLike, atomic_path

MAX_SECTIONS = 100  # questions or queries on one page

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("graph_agents.reports"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class Page:
    """A picture with its explanation. As the last value of a notebook cell, it shows itself."""

    title: str
    body: Markup = field(repr=False)

    @property
    def html(self) -> str:
        """The whole document."""
        return _TEMPLATES.get_template("document.html").render(title=self.title, body=self.body)

    def save(self, path: PathLike) -> None:
        with atomic_path(path) as temporary:
            temporary.write_text(self.html, encoding="utf-8", errors="replace")

    def _repr_html_(self) -> str:
        return str(self.body)


def render(template: str, title: str, **values: Any) -> Page:
    return Page(title, Markup(_TEMPLATES.get_template(template).render(values)))


def inline_svg(document: str) -> Markup:
    """A drawing library's SVG file, which has escaped its text, as part of a page."""
    return Markup(document[document.index("<svg") :])
