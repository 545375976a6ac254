"""How results are stored, how users' text files are read, and the types that plugins share."""
