"""The driver of tools/bench. docs/benchmark.md says what it measures and how."""
