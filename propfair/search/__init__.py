"""The search for instances on which fairness fails."""
