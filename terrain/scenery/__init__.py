"""What a tile shows besides its surface."""
