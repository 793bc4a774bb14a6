"""Several processes behind one proxy. Each id begins with its process's name, by which the proxy routes."""

import re

from flask import Response, after_this_request

from earth_view.api.earth import Earth, process_of
from terrain.errors import InvalidInputError

PROCESS_HEADER = "X-Earth-View-Process"
_SOUND_NAME = re.compile(r"[a-z0-9]{1,16}")


def check_name(name: str) -> str:
    if not _SOUND_NAME.fullmatch(name):
        raise InvalidInputError(f"--name: should be 1 to 16 small letters or digits, not {name!r}")
    return name


def name_other_process(earth: Earth, world_id: str) -> None:
    """A proxy cannot see the world in the body of a join, so the 404 tells it where to send that."""
    if (name := process_of(world_id)) != earth.process and _SOUND_NAME.fullmatch(name):

        @after_this_request
        def point_there(response: Response) -> Response:
            response.headers[PROCESS_HEADER] = name
            return response
