"""The compact form of a view's stream, which tells a client only what it could not guess."""
