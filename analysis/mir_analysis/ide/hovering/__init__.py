"""What hover says of the token under the cursor."""
