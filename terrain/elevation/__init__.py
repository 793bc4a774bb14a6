"""Heights from any number of sources as one field: cleaned, stacked and interpolated."""
