"""Prints the table of `docs/speed.md`."""

from benchmarks import runs, sql, start

print("| Work | Measured | Target |\n|---|---|---|")
for module in (start, runs, sql):
    for row in module.rows():
        print(f"| {row.work} | {row.result} | {row.target}{'' if row.met else ': **missed**'} |", flush=True)
