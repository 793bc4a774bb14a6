"""The envelope and the versions of saved documents."""
