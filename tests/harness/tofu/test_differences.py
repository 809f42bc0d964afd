"""How an update reads when an entry has come into a list, or has left it."""

from tofu_harness.tofu.plan import Plan


def update(before, after, **marks):
    change = {"actions": ["update"], "before": before, "after": after, **marks}
    entry = {"address": "a.b", "type": "a", "mode": "managed", "change": change}
    return Plan.from_json({"resource_changes": [entry]})["a.b"]


def lines(*arguments, **marks):
    return [line.strip() for line in update(*arguments, **marks).describe(by_name=True).splitlines()[1:]]


def tasks(**timeouts):
    return {"task": [{"task_key": key, "timeout": timeout} for key, timeout in timeouts.items()]}


def test_blocks_are_paired_by_name_for_a_reader_and_by_position_for_a_program():
    before, after = tasks(a=1, b=2, c=3), tasks(b=2, c=4)

    assert lines(before, after) == [
        'task["a"].task_key: "a" -> null',
        'task["a"].timeout: 1 -> null',
        'task["c"].timeout: 3 -> 4',
    ]
    assert update(before, after).attributes["task[0].task_key"] == ("a", "b")
    assert 'task[0].task_key: "a" -> "b"' in update(before, after).describe()


def test_only_a_new_order_goes_by_position():
    assert lines(tasks(a=1), tasks(a=2)) == ['task["a"].timeout: 1 -> 2']
    assert lines(tasks(a=1, b=1, c=1), tasks(b=1, a=1))[0] == 'task[0].task_key: "a" -> "b"'


def test_a_list_of_values_that_grows_is_shown_whole():
    assert lines({"p": ["SELECT"]}, {"p": ["MODIFY", "SELECT"]}) == ['p: ["SELECT"] -> ["MODIFY", "SELECT"]']


def test_a_mark_follows_its_block_and_hides_a_name_or_a_value():
    marks = {"before_sensitive": {"task": [{}, {"timeout": True}]}, "after_sensitive": {"task": [{"timeout": True}]}}
    assert lines(tasks(a=1, b=777), tasks(b=888), **marks)[-1] == 'task["b"].timeout: (sensitive) -> (sensitive)'
    assert "hush" not in str(lines(tasks(a=1), tasks(a=1, hush=1), after_sensitive={"task": [{}, {"task_key": True}]}))
    assert "hush" not in str(lines({"p": ["a"]}, {"p": ["a", "hush"]}, after_sensitive={"p": [False, True]}))
