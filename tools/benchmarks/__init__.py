"""This package measures our speed, as ratios between two things that are timed in the same run."""
