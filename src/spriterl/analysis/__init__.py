"""Looking at runs: films, explanations, benchmarks and reports. Private."""
