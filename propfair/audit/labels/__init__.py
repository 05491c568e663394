"""A file for each axiom about labels. It names its axiom `AXIOM`."""
