"""This module checks the cron schedules of dashboards, alerts and monitors. None of them ever fires."""

from fake_databricks.core.cron import Cron
from fake_databricks.core.errors import InvalidParameter
from fake_databricks.core.json_objects import Json, required
from fake_databricks.core.time_zones import time_zone


def check_cron_schedule(schedule: Json, expression_field: str = "quartz_cron_expression") -> None:
    expression = required(schedule, expression_field)
    try:
        Cron(expression)
    except ValueError as error:
        raise InvalidParameter(f"Invalid {expression_field}: {expression}. Here {error}.") from None
    time_zone(required(schedule, "timezone_id"))
