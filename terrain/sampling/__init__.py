"""What kernels call: the resident tiles, their ground and what is solid on it."""
