"""What is kept on disk, and the keys that it is kept under."""
