"""Two versions of a file compared, as the command and the editors show it."""
