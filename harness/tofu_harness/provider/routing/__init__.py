"""This package leads each provider block to one of the fake's hosts: a workspace, or the account.

`handler` takes a block's arguments from tofu's call, `router` chooses its host, and `fake_hosts` asks the fake.
"""
