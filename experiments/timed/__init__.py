"""The cases of speed.py, and how they are timed."""
