"""One module per family of actions: the functions, their registration and their examples."""
