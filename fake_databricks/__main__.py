from fake_databricks.cli import main

main(prog_name="fake-databricks")
