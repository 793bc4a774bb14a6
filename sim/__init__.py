"""Vehicles on your own ground: `World`, `Environment`, and the functions that step one vehicle at a time.

Nothing here touches a file, a socket or Flask.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
