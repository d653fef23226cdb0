"""Mappers that are solved from the second moments of the pairs."""
