"""One linear map for each neighbourhood of the source space."""
