"""Whatever users bring, turned into instances, clusterings and sites."""
