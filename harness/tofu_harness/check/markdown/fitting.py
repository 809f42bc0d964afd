"""This module fits the sections of a report into a number of bytes, and says in each what it has cut."""

from collections.abc import Sequence
from typing import NamedTuple

_ROOM_FOR_A_NOTICE = 200


class Item(NamedTuple):
    """An item is one entry of a list. Both parts are Markdown."""

    headline: str
    details: str = ""

    def written(self, *, with_details: bool) -> str:
        return f"- {self.headline}\n{self.details}\n" if with_details and self.details else f"- {self.headline}\n"


class Section(NamedTuple):
    """A section is a list under a heading, with its weightiest items first."""

    heading: str
    items: Sequence[Item]


def size_of(text: str) -> int:
    """However a service counts characters, a text has no more of them than it has bytes."""
    return len(text.encode())


def fit(sections: Sequence[Section], room: int) -> str:
    """Each section gets an equal share, and what a short one does not need goes to the longer ones."""
    filled = [section for section in sections if section.items]
    whole = {section.heading: _whole(section) for section in filled}
    if sum(map(size_of, whole.values())) <= room:
        return "".join(whole.values())
    fitted = {}
    shortest_first = sorted(filled, key=lambda section: size_of(whole[section.heading]))
    for done, section in enumerate(shortest_first):
        share = room // (len(filled) - done)
        text = whole[section.heading]
        fitted[section.heading] = text if size_of(text) <= share else _cut(section, share)
        room -= size_of(fitted[section.heading])
    return "".join(fitted[section.heading] for section in filled)


def _heading(section: Section) -> str:
    return f"\n### {section.heading}\n\n"


def _whole(section: Section) -> str:
    return _heading(section) + "".join(item.written(with_details=True) for item in section.items)


def _cut(section: Section, room: int) -> str:
    """The first items keep their details within half of the room. Then come as many headlines as fit."""
    room -= size_of(_heading(section)) + _ROOM_FOR_A_NOTICE
    for_all_headlines = sum(size_of(item.written(with_details=False)) for item in section.items)
    room_for_details = max(room // 2, room - for_all_headlines)
    written = []
    without_details = 0
    for item in section.items:
        size_of_details = size_of(item.details) + 1 if item.details else 0
        with_details = size_of_details <= room_for_details
        text = item.written(with_details=with_details)
        if size_of(text) > room:
            break
        written.append(text)
        room -= size_of(text)
        if with_details:
            room_for_details -= size_of_details
        else:
            without_details += 1
    cuts = []
    if left_out := len(section.items) - len(written):
        cuts.append(f"the last {left_out} of these {len(section.items)}")
    if without_details:
        cuts.append(f"the details of {without_details}")
    notice = f"\n**Cut to fit:** {', and '.join(cuts)}. `check --json` has everything.\n"
    return _heading(section) + "".join(written) + notice
