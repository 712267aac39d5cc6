"""Which values differ between the lanes of a wave, and why."""
