"""This module gives a test's fake the workspace file that a module keeps."""

from collections.abc import Mapping
from pathlib import Path

from fake_databricks import FakeDatabricks, SetupError, Workspace
from fake_databricks.core import documents
from fake_databricks.core.json_objects import Json
from tofu_harness.assume.folder import with_workspace_file

_CAN_COME_LATER = ("existing", "$schema")
_HOST_METADATA = "/.well-known/databricks-config"


def use_workspace_file(file: Path, fake: FakeDatabricks, own: Path | Json | None, *, is_first: bool) -> None:
    """`own` is what the test has set the fake up with. A fake that has been used is only added to."""
    source = with_workspace_file(file, own)
    if source == own:
        return
    try:
        fresh = Workspace(source)
    except SetupError as error:
        if isinstance(source, dict):
            raise SetupError(f"the test's marker, laid over {file}: {error}") from None
        raise
    if is_first and not _is_used(fake, own):
        fake.workspace = fresh
        return

    written = documents.load(file)
    for key, _ in written.items():
        if key not in _CAN_COME_LATER and getattr(fresh.settings, key) != getattr(fake.workspace.settings, key):
            raise SetupError(
                f"{file} sets `{key}`, which cannot change once the fake is in use. Open the module first, "
                f"or mark the test with @pytest.mark.fake_workspace({str(file)!r})"
            )
    fake.workspace.add_existing(_lacking(fake.workspace, written["existing"]))


def _is_used(fake: FakeDatabricks, own: Path | Json | None) -> bool:
    """Making a client is no use, though the client then asks what kind of host this is."""
    if any(call.path != _HOST_METADATA for call in fake.journal) or fake.faults.has_any:
        return True
    if any(fake.scripts.unplayed(len(fake.workspace.settings.scripts))):
        return True
    untouched = Workspace(own)
    is_later = fake.clock.mode != "wall" and fake.clock.now != untouched.clock.now
    return is_later or fake.account.inventory() != untouched.account.inventory()


def _lacking(workspace: Workspace, existing: documents.Field) -> Mapping[str, list[Json]]:
    by_service = {
        service: [{key: field.value for key, field in entry.items()} for entry in entries]
        for service, entries in existing.items()
    }
    return {
        service: [entry for entry in entries if not workspace.holds(service, entry)]
        for service, entries in by_service.items()
    }
