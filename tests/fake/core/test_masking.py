"""These tests show that remote text is made fit to print."""

import base64
import json
import string
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fake_databricks.core.masking import clean

words = st.text(string.ascii_letters + string.digits + "_-", min_size=1, max_size=30)
names = st.from_regex(r"[a-z][a-z_]{0,15}(\.[a-z][a-z_]{0,15}){2}", fullmatch=True)
claims = st.dictionaries(
    st.sampled_from(["typ", "kid", "0"]), st.text(max_size=20) | st.fixed_dictionaries({"a": words})
)


@st.composite
def web_tokens(draw):
    is_encrypted = draw(st.booleans())
    header = draw(claims) | {"alg": "RS256"}
    if is_encrypted:
        header["enc"] = "A256GCM"
    header_json = json.dumps(header, indent=draw(st.sampled_from([None, 1])))
    first_part = base64.urlsafe_b64encode(header_json.encode()).decode().rstrip("=")
    other_parts = [draw(words) for _ in range(4 if is_encrypted else 2)]
    return ".".join([first_part, *other_parts])


@given(web_tokens(), st.just("") | words | names.map(lambda name: f"{name}."), st.sampled_from([" ", ".", ", "]), words)
def test_a_web_token_goes_and_what_is_around_it_stays(token, before, gap, after):
    assert clean(f"{before}{token}{gap}{after}", {}) == f"{before}***{gap}{after}"


@given(web_tokens(), st.data())
def test_a_colour_code_inside_a_token_does_not_save_it(token, data):
    cut = data.draw(st.integers(0, len(token)))
    assert clean(f"{token[:cut]}\x1b[1;31m{token[cut:]}", {}) == "***"


@given(st.lists(names))
def test_table_names_stay(tables):
    assert clean(" ".join(tables), {}) == " ".join(tables)


@given(st.text())
def test_no_control_character_is_left(text):
    control_characters = {character for character in clean(text, {}) if unicodedata.category(character) == "Cc"}
    assert control_characters <= {"\n", "\t"}


def test_the_environments_credentials_and_access_tokens_go():
    environment = {"DATABRICKS_CLIENT_SECRET": "s3cr3t-value", "DATABRICKS_HOST": "a-host", "USE_TOKEN": "1"}
    text = f"1 s3cr3t-value a-host xdapi{'a1' * 16}-2 Bearer {'z' * 20} \x1b]8;;link\x07end"
    assert clean(text, environment) == "1 *** a-host x*** Bearer *** end"


@pytest.mark.parametrize("unit", ["a-", "eyJ-", "eyJ.", "\x1b[", "eyJhbGci"])
def test_long_lookalikes_pass_through(unit):
    """Work that grew with the square of this length would never end."""
    text = unit * 200_000
    assert clean(text, {}) == ("" if unit == "\x1b[" else text)
