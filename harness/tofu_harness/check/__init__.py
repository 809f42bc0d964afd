"""This package is `tofu-harness check`, which takes one deployment through its life on a fresh fake."""
