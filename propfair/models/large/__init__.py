"""What stands in for a table of distances when there are too many agents for one."""
