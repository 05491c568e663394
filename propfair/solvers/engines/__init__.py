"""A module for each engine, with `NEEDS` and `answer(question, effort) -> Run`."""
