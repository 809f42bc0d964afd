"""This module is the command that makes the stores of a release."""

from pathlib import Path

import click

from stores.histories import all_recipes
from stores.making import make_fixture


@click.command()
@click.option("--release", required=True, help="What the fixtures call the program, such as its version or commit.")
@click.argument("program", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.argument("names", nargs=-1)
def main(release: str, program: Path, folder: Path, names: tuple[str, ...]) -> None:
    """Make the stores NAMES, or all, in FOLDER. PROGRAM is a release's `fake-databricks`.

    A store that FOLDER already has is kept. TOFU_HARNESS_PROVIDER chooses the provider for the recorded scenarios.
    """
    recipes = all_recipes()
    if unknown := set(names) - recipes.keys():
        raise click.UsageError(f"there is no store {min(unknown)}; there are {', '.join(recipes)}")
    for name in names or recipes:
        if (folder / name).exists():
            click.echo(f"{name}: kept")
            continue
        about = make_fixture(recipes[name], program.absolute(), release, folder / name)
        if "release_cannot_open_it" in about:
            click.echo(f"{name}: the release cannot open it again")
        else:
            click.echo(f"{name}: {len(about['lines_that_differ_after_restart'])} replies differ after a restart")


if __name__ == "__main__":
    main()
