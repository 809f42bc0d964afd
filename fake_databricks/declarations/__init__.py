"""Each module here declares one plain resource or service. `core/declared.json` says which one a request needs."""
