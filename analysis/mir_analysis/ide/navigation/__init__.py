"""Where names are mentioned, and the features that follow from that."""
