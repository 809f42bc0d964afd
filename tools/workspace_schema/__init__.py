"""This tool writes `fake_databricks/control/workspace.schema.json`, the JSON Schema of the workspace file.

Keys, choices and limits come from the loader, and the tool stops if its descriptions are for other keys. An editor must
never mark a file that is right, so a check that the schema cannot make as the loader does is left to the loader.
"""
