"""One module for each family of actions. They call the functions behind the actions."""
