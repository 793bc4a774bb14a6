import gc
import sys
from concurrent.futures import ThreadPoolExecutor, wait

from terrain.sampling.resident_tiles import GroundTile


def test_a_tile_can_be_read_while_a_collection_lets_another_thread_read_one():
    data, others = GroundTile.uniform(heights=7.0).to_bytes(), []

    def let_another_read(*_):
        if sys._getframe(1).f_code.co_name == "parse" and len(others) < 12:
            others.append(pool.submit(GroundTile.from_bytes, data))
            wait(others, timeout=0.02)

    threshold = gc.get_threshold()
    with ThreadPoolExecutor(1) as pool:
        gc.set_threshold(1, 10_000)
        gc.callbacks.append(let_another_read)
        try:
            first = GroundTile.from_bytes(data)
        finally:
            gc.callbacks.remove(let_another_read)
            gc.set_threshold(*threshold)
    assert {tile[0][0, 0] for tile in (first, *(other.result() for other in others))} == {7.0}
