"""Who can be in an answer to a loss question. None of this needs a table of distances."""
