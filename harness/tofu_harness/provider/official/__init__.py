"""This package starts the official provider once, and lets many tofu commands share it."""
