"""Features as plain dataclasses, for the front ends to convert."""
