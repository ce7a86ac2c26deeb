"""Limits on input. They lie far above real use, and turn a runaway file into a quick refusal."""

MAX_BYTES = 2 * 2**30  # of one file, after decompression
MAX_TRIPLES = 35_000_000  # of all files together
MAX_TERM = 2**24  # bytes of one literal or IRI, and characters of a cell; pyoxigraph reads no longer ones
MAX_COLUMNS = 2000  # of a table
MAX_NESTING = 500  # of XML elements, JSON values and quoted triples
MAX_XML_ENTITY = 2**20  # characters that all the entities declared in a file expand to
