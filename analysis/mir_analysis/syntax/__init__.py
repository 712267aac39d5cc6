"""Text to syntax: the outline of a file, its YAML, its IR and the lines of its bodies."""
