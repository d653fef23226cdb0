"""A map whose estimates rank well in an untouched vector index."""
