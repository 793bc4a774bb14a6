"""A folder for each kind of body. `kind.py` is their contract, and `registry.py` lists them."""
