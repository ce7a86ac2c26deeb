"""Reading files and other libraries' graphs: one file a format."""
