"""This module masks all that a page shows. A text is masked before it is cut, and a document before it is JSON."""

import json
from typing import Any

from fake_databricks.api.pages.visit import Cleared, Visit
from fake_databricks.core import masking


def masked_text(visit: Visit, text: str) -> Cleared:
    if isinstance(text, Cleared):
        return text
    # Many attempts may have the same long log.
    return visit.remember(("masked", text), lambda: _cleared(visit.host.journal.mask(text)))


def masked_document(visit: Visit, document: object) -> Any:
    """A field's name can show that its value is a secret, so a template masks a mapping whole before it loops."""
    return masking.map_texts(_cleared, visit.host.journal.mask(document))


def masked_json(visit: Visit, document: object) -> Cleared:
    return Cleared(json.dumps(visit.host.journal.mask(document), indent=2, ensure_ascii=False))


def _cleared(masked: str) -> Cleared:
    return Cleared(masking.without_escapes(masked))
