"""The explanation methods: one file a family, each with its own options."""
