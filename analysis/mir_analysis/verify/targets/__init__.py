"""What backends check of their own. Each is named as its table is, and exports `RULES`."""
