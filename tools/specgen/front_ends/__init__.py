"""One module for each front end. Its `generate(spec)` gives the text of each file, by path."""
