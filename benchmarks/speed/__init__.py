"""The speed benchmarks, which time_everything.py runs."""
