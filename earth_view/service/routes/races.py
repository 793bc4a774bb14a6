"""Routes for a world's race."""

from earth_view.api.earth import Earth
from earth_view.service.api import Api
from earth_view.service.replies import AnyStatus
from earth_view.service.views import Views
from earth_view.worlds.commands.racing import EnterRace, SetRace, StartRace, WithdrawFromRace
from earth_view.worlds.races.models import RaceCourse, RaceGhost, RaceResult, RaceStatus
from terrain.errors import NotFoundError


def race_routes(earth: Earth, views: Views) -> Api:
    api = Api("races", "/api")

    @api.on("PUT /views/<view_id>/race", "As the world's maker, lay out a race in place of any other")
    def set_race(view_id: str, body: SetRace) -> RaceCourse:
        return views.get(view_id).do(body)

    @api.on("GET /views/<view_id>/race", "The race's live order")
    def status(view_id: str) -> RaceStatus:
        if (found := views.get(view_id).race.status()) is None:
            raise NotFoundError("this world has no race")
        return found

    @api.on("DELETE /views/<view_id>/race", "As the world's maker, remove the race and its results")
    def remove(view_id: str) -> None:
        views.get(view_id).race.remove()

    @api.on("POST /views/<view_id>/race/entry", "Take a new vehicle on the grid")
    def enter(view_id: str, body: EnterRace) -> AnyStatus:
        course = views.get(view_id).race.course()
        earth.solvers.wait(earth.catalogue.kind_for(course.mode, body.vehicle or course.vehicle))
        return views.steer(view_id, body)

    @api.on("DELETE /views/<view_id>/race/entry", "Leave the grid, or give up a run")
    def withdraw(view_id: str) -> AnyStatus:
        return views.steer(view_id, WithdrawFromRace())

    @api.on("POST /views/<view_id>/race/start", "Begin the countdown for all who wait on the grid")
    def start(view_id: str, body: StartRace) -> RaceStatus:
        return views.get(view_id).do(body)

    @api.on("GET /views/<view_id>/race/course", "The race's gates, grid and line")
    def course(view_id: str) -> RaceCourse:
        return views.get(view_id).race.course()

    @api.on("GET /views/<view_id>/race/results", "Each player's best run, the fastest first")
    def results(view_id: str) -> list[RaceResult]:
        return views.get(view_id).race.results()

    @api.on("GET /views/<view_id>/race/ghost", "The best run, with its poses")
    def ghost(view_id: str) -> RaceGhost:
        if (found := views.get(view_id).race.ghost()) is None:
            raise NotFoundError("nobody has finished this race yet")
        return found

    return api
