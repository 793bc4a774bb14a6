"""The faces that rays meet and masks show, worked out from the ground tile that solvers read.

That tile holds floors and prisms. Its walls are implied: a solver cannot climb a step, leave a tunnel or
fall off a bridge. Here each of those gets the faces with which it is drawn.
"""
