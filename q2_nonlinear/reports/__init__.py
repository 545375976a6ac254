"""Results in, sections of a page out. Reports compute no statistics."""
