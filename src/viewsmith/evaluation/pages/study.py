"""The page on which a participant picks the best picture of each group."""

import json
from collections.abc import Sequence

from viewsmith.evaluation.pages.markup import Markup, asset, data_url, page, tag
from viewsmith.geometry import Array

# The part without the truth comes first, as a participant would remember it.
PARTS = {
    "without truth": {"prompt": "Pick the picture that looks best.", "showsTruth": False},
    "with truth": {"prompt": "Pick the picture that is most like the true one.", "showsTruth": True},
}


def study_page(study_id: str, groups: Sequence[tuple[Array, Sequence[Array]]]) -> str:
    """Each group is a true picture and the pictures to choose from."""
    shown = [{"truth": data_url(truth), "pictures": list(map(data_url, pictures))} for truth, pictures in groups]
    content = json.dumps({"id": study_id, "parts": PARTS, "groups": shown}).replace("<", "\\u003c")
    buttons = {"back": "Back", "save": "Save answers", "restart": "New participant"}
    return page(
        "Which picture is best?",
        tag("p", "Your answers stay in this browser. Save them when you stop, and send the file to whoever asked you."),
        tag("p", "This browser cannot keep answers over a reload.", id="unsaved", class_="warning", hidden=""),
        tag("h2", id="prompt", aria_live="polite"),
        tag("figure", tag("img", alt="The true picture"), tag("figcaption", "The true picture"), id="truth", hidden=""),
        tag("div", id="choices"),
        tag("p", id="progress"),
        tag("p", *(Markup(tag("button", text, id=name) + " ") for name, text in buttons.items())),
        tag("script", Markup(content), id="study", type="application/json"),
        tag("script", asset("study.js")),
    )
