"""These tests cover the ids that a workspace draws."""

from hypothesis import given
from hypothesis import strategies as st

from fake_databricks.core.ids import ShortLivedIds
from fake_databricks.core.state import State


@given(st.lists(st.sampled_from("abcde"), min_size=10))
def test_no_id_is_given_twice_though_its_purpose_was_forgotten(purposes):
    ids = ShortLivedIds(State(), "draws", remembered=2)
    assert len({ids.uuid(purpose) for purpose in purposes}) == len(purposes)
