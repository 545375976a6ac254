"""How time and memory change with size and threads, and how long a user waits."""
