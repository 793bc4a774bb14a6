"""Generate the built-in pack's models, as installing does."""

from pathlib import Path

from . import write_models

write_models(Path(__file__).parents[1] / "core" / "models")
