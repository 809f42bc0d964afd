"""Adds today's facts to `fixtures/released`. Run it when making a release; it never takes a fact away."""

from released import FACTS_BY_TOPIC, PINNED_FOLDER, pinned_facts

for topic, current_facts in FACTS_BY_TOPIC.items():
    facts = sorted({*pinned_facts(topic), *current_facts()})
    (PINNED_FOLDER / f"{topic}.txt").write_text("\n".join(facts) + "\n", encoding="utf-8")
