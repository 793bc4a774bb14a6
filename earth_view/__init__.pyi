# Each is imported on first use, so that `--help` and the tile workers do not load what they do not need.
from .api.earth import Earth as Earth
from .api.fleet import Fleet as Fleet
from .api.routes import Route as Route
from .api.view import View as View
from .api.waves import sample_waves as sample_waves
from .api.world import SharedWorld as SharedWorld
from .catalogue import vehicle_types as vehicle_types
from .client import RemoteView as RemoteView
from .client import join as join
from .errors import EarthViewError as EarthViewError
from .errors import InvalidInputError as InvalidInputError
from .errors import NotFoundError as NotFoundError
from .errors import QuotaError as QuotaError
from .errors import RefusedError as RefusedError
from .errors import SourceError as SourceError
from .errors import UnavailableError as UnavailableError
from .service.app import create_app as create_app

__version__: str
