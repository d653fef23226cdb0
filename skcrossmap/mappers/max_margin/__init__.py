"""A linear map trained on a ranking loss."""
