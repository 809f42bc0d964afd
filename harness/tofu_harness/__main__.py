from tofu_harness.cli import main

main(prog_name="tofu-harness")
