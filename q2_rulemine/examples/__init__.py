"""The usage examples, each of one action, and the small inputs that they share."""
