"""Makes smaller versions of a function. Whether one still fails is for the caller to find out."""
