"""This module lets `python -m tofu_harness` run the `tofu-harness` command."""

from tofu_harness.cli import main

main(prog_name="tofu-harness")
