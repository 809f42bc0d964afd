"""Each module here declares one plain resource or service. `core/declared.jsonl` says which one a request needs."""
