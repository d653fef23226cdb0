"""Grow a few pairs, or none, into many."""
