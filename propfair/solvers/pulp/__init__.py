"""PuLP and its solvers' processes, made safe to stop."""
