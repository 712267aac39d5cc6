"""What the pictures of a function show."""
