"""What the tests share: synthetic places, real data and running servers."""
