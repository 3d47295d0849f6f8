"""Masks and outlines in, numbers out."""
