"""`tofu-harness check`: the life of one deployment on a fresh fake, step by step."""
