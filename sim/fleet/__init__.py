"""Many vehicles, steered and read as arrays."""
