"""This step of the GitHub Action turns its inputs into a `tofu-harness check`, which writes into the given folder."""

import os
import shlex
import sys
from pathlib import Path

WRONG_CALL = 2


def main(results: Path) -> None:
    try:
        options = shlex.split(os.environ["ARGUMENTS"])
    except ValueError as error:
        print(f"::error::The input `arguments` cannot be split into words: {error}")
        sys.exit(WRONG_CALL)
    if base := os.environ["BASE_COMMIT"]:
        options += ["--base", base]
    options += ["--markdown", str(results / "report.md"), "--pages", str(results / "pages")]
    paths = [line.strip() for line in os.environ["PATHS"].splitlines() if line.strip()]

    # With `auto`, the provider would depend on what an earlier run happened to leave in the cache.
    os.environ.setdefault("TOFU_HARNESS_PROVIDER", "official")
    program = str(Path(sys.executable).with_name("tofu-harness"))
    os.execv(program, [program, "check", "--each", *options, "--", *paths])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
