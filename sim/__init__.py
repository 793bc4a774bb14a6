"""The world and its solvers. Nothing here touches a file, a socket or Flask."""
