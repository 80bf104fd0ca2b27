"""Whole models, which turn pairs of entities into scores."""
