"""What the debugger steps through."""
