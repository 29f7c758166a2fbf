"""HTML in which every string is text, unless it was made here."""

import base64
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files

from viewsmith.files.pictures import encode_picture
from viewsmith.geometry import Array

LARGEST_PNG_PIXELS = 128 * 128
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'"


class Markup(str):
    """Needs no escaping."""


def tag(name: str, /, *content: object, **attributes: object) -> Markup:
    """In an attribute's name, a last underscore is dropped and the others become hyphens."""
    listed = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"' for key, value in attributes.items()
    )
    return Markup(f"<{name}{listed}>" + ("" if name in ("img", "meta") else f"{joined(content)}</{name}>"))


def joined(parts: Iterable[object]) -> Markup:
    return Markup("".join(part if isinstance(part, Markup) else escape(str(part)) for part in parts))


def table(header: Sequence[object], rows: Iterable[Sequence[object]], kind: str = "figures") -> Markup:
    head = tag("tr", *(tag("th", cell, scope="col") for cell in header))
    body = [tag("tr", tag("th", first, scope="row"), *(tag("td", cell) for cell in rest)) for first, *rest in rows]
    return tag("div", tag("table", tag("thead", head), tag("tbody", *body), class_=kind), class_="scrolls")


def data_url(picture: Array) -> str:
    """Small pictures are shown enlarged, where JPEG's marks would be taken for the model's."""
    kind = "png" if picture.shape[0] * picture.shape[1] <= LARGEST_PNG_PIXELS else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(encode_picture(picture, f'.{kind}')).decode()}"


def asset(name: str) -> Markup:
    return Markup(files(__package__).joinpath(name).read_text(encoding="utf-8"))


def page(title: str, *body: object) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=POLICY),
        tag("title", title),
        tag("style", asset("style.css")),
    )
    return "<!doctype html>\n" + tag("html", head, tag("body", tag("h1", title), *body), lang="en")
