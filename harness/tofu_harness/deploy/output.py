"""This module prints what `plan` and `apply` have to say."""

import os

import click

from fake_databricks.core import masking


def print_masked(text: str, prefix: str = "") -> None:
    """Prints text with credentials masked, and `prefix` before each line.

    It is one write, so the lines of deployments that run at once do not mix.
    """
    lines = masking.clean(text, os.environ).splitlines()
    click.echo("\n".join(prefix + line for line in lines))
