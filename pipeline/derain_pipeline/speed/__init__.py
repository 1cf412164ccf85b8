"""The speed benchmarks. Each measures our code and its baseline in one run."""
