"""Files, processes and memory of the running program."""
