"""Files in, plain rows and tensors out."""
