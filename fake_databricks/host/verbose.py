"""This module is the `-v` flag, which shows the log of both packages on standard error."""

import logging

import click

_LOGGERS = ("fake_databricks", "tofu_harness")


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(self.format(record), err=True)


def is_on() -> bool:
    return any(isinstance(handler, _ToStandardError) for handler in logging.getLogger(_LOGGERS[0]).handlers)


def switch_on() -> None:
    """Other libraries' loggers stay off: the SDK's would show requests that nobody has masked."""
    if is_on():
        return
    for name in _LOGGERS:
        handler = _ToStandardError()
        handler.setFormatter(logging.Formatter(f"%(asctime)s.%(msecs)03d {name}: %(message)s", "%H:%M:%S"))
        logging.getLogger(name).addHandler(handler)
        logging.getLogger(name).setLevel(logging.INFO)


def option() -> click.Option:
    def on_flag(context: click.Context, parameter: click.Parameter, is_given: bool) -> None:
        if is_given:
            switch_on()

    return click.Option(
        ["-v", "--verbose"],
        is_flag=True,
        expose_value=False,
        callback=on_flag,
        help="Show each tofu command and each call to the fake on standard error, with credentials masked.",
    )
