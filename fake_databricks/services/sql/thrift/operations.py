"""This module holds Thrift's operations, and makes the responses that tell a client of their state and their rows."""

from dataclasses import dataclass, field

from databricks.sql.thrift_api.TCLIService import ttypes

from fake_databricks.core.sql.errors import SqlError
from fake_databricks.services.sql.execution import Execution, StatementState
from fake_databricks.services.sql.session import Result, Session, result_of
from fake_databricks.services.sql.thrift.rows import row_set, table_schema
from fake_databricks.services.sql.thrift.wire import ThriftStruct

SUCCESS = ttypes.TStatus(ttypes.TStatusCode.SUCCESS_STATUS)
_THRIFT_STATES: dict[StatementState, int] = {
    "RUNNING": ttypes.TOperationState.RUNNING_STATE,
    "SUCCEEDED": ttypes.TOperationState.FINISHED_STATE,
    "FAILED": ttypes.TOperationState.ERROR_STATE,
    "CANCELED": ttypes.TOperationState.CANCELED_STATE,
}


@dataclass
class ThriftOperation:
    """An operation is what a client polls and fetches from: a statement's execution, or a ready list of metadata."""

    session: Session
    execution: Execution | None = None
    metadata_rows: Result = field(default_factory=Result)
    fetched_rows: int = 0

    @property
    def state(self) -> StatementState:
        return self.execution.state if self.execution else "SUCCEEDED"

    @property
    def _result(self) -> Result:
        result = self.execution.result if self.execution else self.metadata_rows
        if not result.columns:
            return result_of("Result", [])  # The connector needs a column, even where there is no result.
        return result

    def cancel(self) -> None:
        if self.execution:
            self.execution.cancel()

    def status_response(self) -> ThriftStruct:
        response = ttypes.TGetOperationStatusResp(SUCCESS, operationState=_THRIFT_STATES[self.state])
        if self.execution and self.state == "FAILED":
            error = self.execution.error
            response.displayMessage = str(error)
            response.errorMessage = str(error)
            if isinstance(error, SqlError):
                response.sqlState = error.sql_state
        return response

    def schema_response(self) -> ThriftStruct:
        return ttypes.TGetResultSetMetadataResp(
            SUCCESS,
            schema=table_schema(self._result.columns),
            resultFormat=ttypes.TSparkRowSetType.COLUMN_BASED_SET,
            lz4Compressed=False,
        )

    def fetch(self, max_rows: int, offset: int | None) -> ThriftStruct:
        """Returns a page of rows. With no offset, the page starts where the last one ended."""
        result = self._result
        start = self.fetched_rows if offset is None else max(offset, 0)
        page = result.rows[start : start + max(max_rows, 1)]
        self.fetched_rows = start + len(page)
        return ttypes.TFetchResultsResp(
            SUCCESS,
            hasMoreRows=self.fetched_rows < len(result.rows),
            results=row_set(result.columns, page, start),
            resultSetMetadata=self.schema_response(),
        )

    def direct_results(self, max_rows: int) -> ThriftStruct:
        """Answers ahead the calls that would follow a finished operation: status, schema, first page and close."""
        results = ttypes.TSparkDirectResults(self.status_response())
        if self.state == "SUCCEEDED":
            results.resultSetMetadata = self.schema_response()
            results.resultSet = self.fetch(max_rows, offset=0)
            if not results.resultSet.hasMoreRows:
                results.closeOperation = ttypes.TCloseOperationResp(SUCCESS)
        return results
