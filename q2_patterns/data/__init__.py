"""What the data are: a table, its one kind, its taxonomy, and the one reader of columns."""
