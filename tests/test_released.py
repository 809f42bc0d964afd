"""What a release offered is still there. `tools/released` states the facts, and `fixtures/released` holds them."""

import pytest

from released import FACTS_BY_TOPIC, pinned_facts


@pytest.mark.parametrize("topic", FACTS_BY_TOPIC)
def test_every_released_fact_still_holds(topic):
    pinned = pinned_facts(topic)
    current = set(FACTS_BY_TOPIC[topic]())
    assert pinned
    assert [fact for fact in pinned if fact not in current] == []
