"""A view: one user's world, with its vehicles, people and clock."""
