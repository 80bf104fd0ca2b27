"""Neighbour encoders: ``MessagePassing`` layers that read relations as well as neighbours."""
