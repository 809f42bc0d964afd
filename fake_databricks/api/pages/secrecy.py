"""This module masks all that a page shows. A text is masked before it is cut, and a document before it is JSON."""

import json
from typing import Any

from fake_databricks.api.pages.visit import Cleared, Visit
from fake_databricks.core import masking


def masked_text(visit: Visit, text: str) -> Cleared:
    if isinstance(text, Cleared):
        return text
    # Many attempts may have the same long log.
    return visit.remember(("masked", text), lambda: Cleared(masking.clean(visit.host.journal.mask(text), {})))


def masked_document(visit: Visit, document: object) -> Any:
    """A field's name can show that its value is a secret, so a template masks a mapping whole before it loops."""
    as_plain_json = json.loads(json.dumps(document))  # A record of ours may hold tuples.
    return visit.host.journal.mask(as_plain_json)


def masked_json(visit: Visit, document: object) -> Cleared:
    text = json.dumps(masked_document(visit, document), indent=2, ensure_ascii=False)
    return Cleared(masking.clean(text, {}))
