"""Our own parsers refuse what they cannot read in their own words, and never crash or hang."""

import json
import re
import shutil
from contextlib import suppress
from zoneinfo import ZoneInfo

import pytest
import yaml

from fake_databricks import SetupError, Workspace
from fake_databricks.core.clock import START
from fake_databricks.core.cron import Cron
from fake_databricks.core.sql.tokens import split_statements
from mutations import ODD_TEXTS, spoiled_document, spoiled_sequence
from support import FIXTURES
from tofu_harness import CheckFailed, load_contract
from tofu_harness.contract import residency
from tofu_harness.contract.module import compile_contract

STATEMENTS = split_statements((FIXTURES / "fuzzing/statements.sql").read_text().partition("\n")[2])
CRONS = (
    "0 30 5 * * ?",
    "0/15 1,2 3-5 L-2W JAN-MAR/2 ? 2030",
    "0 0 2 ? * 6#3",
    "0 0 0 15W * ?",
    "* * * ? 2 FRI-MON",
    "0 0 1 ? * 2L",
)
YAML_BYTES = (
    *(bytes([each]) for each in b"\0\t\n\r !\"#%&'*,-:<>?@[]{|}\xff"),
    b"!!python/name:a ",
    b"!!int ",
    b"!!binary ",
    b"!!timestamp ",
    b"!!set ",
    b"!!bool ",
    b"<<: ",
    b"&a ",
    b"*a",
    b"\n---\n",
)


def words(text):
    return re.findall(r"'[^']*'|`[^`]*`|\w+|<=|\S", text)


@pytest.mark.parametrize("part", range(4))
def test_sql(part, chance, effort):
    vocabulary = [
        *sorted({word for text in STATEMENTS for word in words(text)}),
        *(each for each in ODD_TEXTS if each != "\ud800"),
    ]

    def state_after(workspace, text):
        with workspace.lock:
            execution = workspace.engine.start(workspace.engine.session(), text, {"p": {"name": "p", "value": "x"}})
            execution.wait(None)
        return execution.state

    bugs = {}
    for index, statement in list(enumerate(STATEMENTS))[part::4]:
        workspace = Workspace({"sql_time_limit": "5s"})
        assert [text for text in STATEMENTS[:index] if state_after(workspace, text) != "SUCCEEDED"] == []
        for _ in range(effort(30, 1500)):
            spoiled = " ".join(spoiled_sequence(words(statement), vocabulary, chance))
            state_after(workspace, re.sub(r": (?=p\b)", ":", spoiled))  # The marker `:p` was split into two words.
        bugs |= {
            each.splitlines()[-1][:40]: each[:300] + each[-700:]
            for each in workspace.journal.problems
            if "has a bug" in each
        }
    assert not bugs, "\n\n".join(bugs.values())


def test_quartz(chance, effort):
    fired = 0
    for _ in range(effort(3000, 100_000)):
        text = "".join(spoiled_sequence(chance.choice(CRONS), [*"0123456789 *?/,-#LW", *ODD_TEXTS], chance))
        try:
            cron = Cron(text)
        except ValueError:
            continue
        moment = START + chance.randrange(400 * 86_400_000)
        following = cron.next_after(moment, ZoneInfo("Europe/Berlin"))
        if following is not None:
            assert following > moment and following // 1000 % 60 in cron.seconds, text
            fired += 1
    assert fired > 100


def read_contract(path):
    with suppress(CheckFailed):
        contract = load_contract(path)
        residency.enforce(contract)
        compile_contract(contract)


@pytest.mark.parametrize(
    ("source", "read"),
    [("fuzzing/workspace.yaml", Workspace), ("contracts/sites-summary/v1/contract.fluid.yaml", read_contract)],
    ids=["workspace file", "contract"],
)
def test_files(source, read, chance, effort, tmp_path):
    good = shutil.copytree((FIXTURES / source).parent, tmp_path / "copy") / source.rpartition("/")[2]
    shutil.copytree(FIXTURES / "contracts/sites-summary/dbt", tmp_path / "dbt")
    read(good)
    content = good.read_bytes()
    document = yaml.safe_load(content)
    rounds = effort(1000, 30_000)
    refused = []
    for _ in range(rounds):
        if chance.random() < 0.3:
            path = good
            spoiled = b"".join(spoiled_sequence(re.findall(rb"(?s)\w+|.", content), YAML_BYTES, chance))
        else:
            path = good.with_suffix(".json")
            spoiled = json.dumps(spoiled_document(document, chance)).encode()
        path.write_bytes(spoiled)
        try:
            read(path)
        except SetupError as error:
            refused.append(str(error))
    assert 0 < len(refused) < rounds
    assert [message for message in refused if good.stem not in message] == []
