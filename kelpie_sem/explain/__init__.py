"""Pre-Filters, candidate facts, builders, paths, baselines, and the Explanation that they yield."""
