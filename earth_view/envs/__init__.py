"""Gymnasium environments on any place. Importing this registers them."""

try:
    import gymnasium
except ModuleNotFoundError as error:
    raise ModuleNotFoundError('the environments need Gymnasium: pip install "earth-view[gym]"') from error

from earth_view.envs.policies import scripted_policy

__all__ = ["scripted_policy"]

for _task in ("LaneKeeping", "WaypointFlight", "BoatNavigation"):
    gymnasium.register(
        f"EarthView/{_task}-v0",
        entry_point=f"{__name__}.environments:SingleEnv",
        vector_entry_point=f"{__name__}.environments:VectorEnv",
        kwargs={"task": _task},
    )
