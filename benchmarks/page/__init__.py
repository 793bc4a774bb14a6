"""What the page costs in central Innsbruck: `python -m benchmarks.page`."""
