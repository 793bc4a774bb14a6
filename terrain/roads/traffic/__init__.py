"""The paths that ambient traffic follows."""
