"""An allocation as figures, as text and as an explanation."""
