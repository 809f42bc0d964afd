"""This module has the comparisons that several resources use, to plan no change between two spellings of a value."""


def same_ignoring_case(old: str, new: str | None) -> bool:
    return old.lower() == (new or "").lower()


def same_when_trimmed(old: str, new: str | None) -> bool:
    return old.strip() == (new or "").strip()


def same_folder(old: str, new: str | None) -> bool:
    """Say whether two locations differ only by a slash at the end."""
    return f"{old}/" == new or old == f"{new}/"


def same_or_unset_folder(old: str, new: str | None) -> bool:
    """Also let the location that the service chose stand, when the configuration has none."""
    if old and not new:
        return True
    return same_folder(old, new)
