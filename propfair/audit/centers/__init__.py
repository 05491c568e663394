"""A file for each axiom about centers. It names its axiom `AXIOM`."""
