"""The fairest clustering, and the repair of a given one."""
