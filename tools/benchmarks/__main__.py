"""Prints the table of `docs/speed.md`."""

import compileall

import click

import fake_databricks
import tofu_harness
from benchmarks import checks, cores, large_module, pages, reads, runs, sql, start

GROUPS = {
    module.__name__.rpartition(".")[2]: module
    for module in (start, reads, pages, runs, sql, checks, large_module, cores)
}


@click.command()
@click.argument("groups", nargs=-1, type=click.Choice(GROUPS))
def main(groups: tuple[str, ...]) -> None:
    """Measure these groups of rows, or all."""
    for package in (fake_databricks, tofu_harness):
        compileall.compile_dir(package.__path__[0], quiet=1)  # As an install does, and as the peers have it.
    click.echo("| Work | Measured | Target |\n|---|---|---|")
    for group in groups or GROUPS:
        for row in GROUPS[group].rows():
            click.echo(f"| {row.work} | {row.result} | {row.target}{'' if row.met else ': **missed**'} |")


main()
