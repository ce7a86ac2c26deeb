"""Reading files, the id-coded graph, names and labels."""
