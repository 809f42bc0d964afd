"""This package declares failover groups and stable URLs. Nothing is replicated."""
