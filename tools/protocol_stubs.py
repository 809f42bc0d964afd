"""This tool compiles `tfplugin6.proto` into its Python module and type stubs. With `--check` it only compares."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tofu_harness.tofu.conda import conda_package

# Generated code needs a protobuf at least as new as its compiler. This one goes with protobuf 4.21, our floor.
PROTOC_VERSION = "3.21.12"
SOURCES = Path(__file__).parents[1] / "harness"
PROTO = "tofu_harness/provider/tfplugin6.proto"


def compile_stubs() -> dict[Path, bytes]:
    """Returns the content of each generated file, by the path where it belongs."""
    protoc = conda_package("libprotobuf", PROTOC_VERSION) / "bin/protoc"
    with tempfile.TemporaryDirectory() as output:
        subprocess.run([protoc, f"--python_out={output}", f"--pyi_out={output}", PROTO], cwd=SOURCES, check=True)
        return {SOURCES / file.relative_to(output): file.read_bytes() for file in Path(output).rglob("*_pb2.py*")}


def main(arguments: list[str]) -> None:
    if arguments not in ([], ["--check"]):
        sys.exit("usage: protocol_stubs.py [--check]")
    for path, content in compile_stubs().items():
        if path.exists() and path.read_bytes() == content:
            continue
        if "--check" in arguments:
            sys.exit(f"{path.name} is out of date: run `make stubs`")
        path.write_bytes(content)


if __name__ == "__main__":
    main(sys.argv[1:])
