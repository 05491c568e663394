"""Tables, matrices, labels and saved instances on disk."""
