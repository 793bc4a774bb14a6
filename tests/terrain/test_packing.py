import gc
import time
from concurrent.futures import ThreadPoolExecutor

from terrain.atlas import GroundTile


def test_threads_can_read_tiles_while_collections_switch_between_them():
    data = GroundTile.uniform(heights=7.0).to_bytes()

    def read(depth):
        return read(depth - 1) if depth else GroundTile.from_bytes(data)[0][0, 0]

    def switch(*_):
        time.sleep(1e-5)

    threshold = gc.get_threshold()
    gc.set_threshold(20, 10_000)
    gc.callbacks.append(switch)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert set(pool.map(read, range(40))) == {7.0}
    finally:
        gc.callbacks.remove(switch)
        gc.set_threshold(*threshold)
