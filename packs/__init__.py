"""Vehicle packs, and the generators of their models and of the practice region."""
