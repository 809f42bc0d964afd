"""A workspace served on loopback, for as long as a `with` block lasts."""

from types import TracebackType
from typing import TYPE_CHECKING, Any, Self

from fake_databricks.api.app import create_app
from fake_databricks.api.http.server import HOST, HttpServer
from fake_databricks.control.clock import ControlledClock
from fake_databricks.control.faults import Faults
from fake_databricks.control.journal import Journal
from fake_databricks.control.scripts import Scripts
from fake_databricks.control.workspace_file import ADMIN, WorkspaceFile
from fake_databricks.core.errors import SetupError, UnmetExpectation
from fake_databricks.host import tls
from fake_databricks.host.environment import CLIENT_SETTINGS
from fake_databricks.services.notifications import Notifications
from fake_databricks.services.sql.warehouses import connection_settings
from fake_databricks.workspace import Workspace

if TYPE_CHECKING:
    from databricks.sdk import WorkspaceClient

DEFAULT_TOKEN = "fake-databricks-token"
_TICK_SECONDS = 0.05


class FakeDatabricks:
    """`workspace` is a workspace file's path, or a mapping of the same shape. Port 0 takes a free port.

    With `execute`, dbt and SQL file tasks that no script matches really run.
    """

    def __init__(self, workspace: WorkspaceFile = None, *, port: int = 0, execute: bool = False) -> None:
        self.workspace = Workspace(workspace, execute=execute)
        self.app = create_app(self.workspace)
        """The Flask app that is served. You can add routes and hooks to it until it has answered a request."""
        self._port = port
        self._server: HttpServer | None = None

    def start(self) -> Self:
        if not self._server:
            server = HttpServer(self.app, self._port)
            try:
                self._port = server.open()
            except OSError as error:
                reason = getattr(error.__cause__, "strerror", None) or "Address already in use, or not allowed"
                raise SetupError(f"cannot listen on {HOST}:{self._port}: {reason}") from None
            self._server, self.workspace.url = server, self.url
            if self.clock.mode == "wall":
                server.every(_TICK_SECONDS, self._tick)
        return self

    def _tick(self) -> None:
        """A webhook is due when it is due, whether or not anybody is calling."""
        with self.workspace.lock:
            self.clock.settle()

    def stop(self) -> None:
        server, self._server = self._server, None
        if server:
            self.workspace.stop_work()
            server.close()
            self.workspace.stop_work()  # What a last call has started.

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self.stop()
        if not kind:
            self.verify()

    def problems(self) -> list[str]:
        """Calls that we do not serve, our own bugs, and faults that never fired."""
        return [*self.journal.problems, *(f"the fault on '{route}' never fired" for route in self.faults.unfired())]

    def verify(self) -> None:
        if problems := self.problems():
            raise UnmetExpectation("\n".join(problems))

    @property
    def url(self) -> str:
        if not self._port:
            raise SetupError("the fake has no URL until it is started: use it in a 'with' block")
        return f"http://{HOST}:{self._port}"

    @property
    def warehouse_id(self) -> str:
        return self.workspace.warehouses.default_id

    @property
    def _credentials(self) -> dict[str, str]:
        settings = self.workspace.settings
        if settings.oauth_clients and not settings.tokens:
            client_id, secret = next(iter(settings.oauth_clients.items()))
            return {"auth_type": "oauth-m2m", "client_id": client_id, "client_secret": secret}
        admins_first = sorted(settings.tokens, key=lambda token: settings.tokens[token] != ADMIN)
        return {"auth_type": "pat", "token": next(iter(admins_first), DEFAULT_TOKEN)}

    @property
    def env(self) -> dict[str, str]:
        """What a client needs in its environment."""
        values = {"host": self.url, **self._credentials, "warehouse_id": self.warehouse_id}
        trust = {}
        if tls.is_available():
            values |= connection_settings(self.url, self.warehouse_id) | {"ca_file": str(tls.certificate())}
            trust = dict.fromkeys(("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"), str(tls.trust_bundle()))
        return {f"DATABRICKS_{name.upper()}": value for name, value in values.items()} | CLIENT_SETTINGS | trust

    def client(self, **options: Any) -> "WorkspaceClient":
        """A `databricks-sdk` client for this fake. `options` go to its `Config`."""
        from fake_databricks.host.sdk import client_for

        credentials = {} if "auth_type" in options else self._credentials
        return client_for({"host": self.url, "warehouse_id": self.warehouse_id, **credentials, **options})

    @property
    def clock(self) -> ControlledClock:
        return self.workspace.clock

    @property
    def scripts(self) -> Scripts:
        return self.workspace.scripts

    @property
    def faults(self) -> Faults:
        return self.workspace.faults

    @property
    def notifications(self) -> Notifications:
        return self.workspace.notifications

    @property
    def journal(self) -> Journal:
        return self.workspace.journal
