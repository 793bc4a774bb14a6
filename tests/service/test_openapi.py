import os
import re
from contextlib import suppress

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis.errors import Unsatisfiable
from schemathesis.checks import not_a_server_error
from schemathesis.core.control import SkipTest
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

from earth_view import Earth, create_app
from tests.support.places import Sketch, box

CHECKS = [not_a_server_error, content_type_conformance, response_schema_conformance]
EXAMPLES = int(os.environ.get("EARTH_VIEW_EXAMPLES", 5))


@pytest.fixture(scope="module")
def app(tmp_path_factory, cache):
    """Tiny, so that whichever tile is asked for is quick to build."""
    sketch = Sketch(tmp_path_factory.mktemp("yard"))
    sketch.write_dem(20.0, bounds=(-200, -200, 200, 200))
    sketch.way([(-150, 0), (150, 0)], highway="residential")
    sketch.area(box(-150, -180, 150, -40), natural="water")
    sketch.write_osm()
    with Earth.open(sketch.folder, cache=cache, workers=1) as earth:
        yield create_app(earth)


@pytest.fixture(scope="module")
def described(app):
    return schemathesis.openapi.from_wsgi("/api/openapi.json", app)


def test_it_is_valid_and_names_every_route(app, described):
    described.validate()
    rules = {re.sub(r"<(\w+)>", r"{\1}", rule.rule) for rule in app.url_map.iter_rules()}
    assert rules - described.raw_schema["paths"].keys() == {
        "/",
        "/api/openapi.json",
        "/static/<path:filename>",
    }


def test_no_request_gets_a_server_error_or_an_undescribed_reply(app, described):
    http, statuses = app.test_client(), set()
    for found in described.get_all_operations():
        operation, view = found.ok(), http.post("/api/views", json={"clock": "manual"}).json["id"]
        kind = operation.path.split("/{name}")[0].rpartition("/")[2]
        # Made-up ids would all end at a 404.
        ids = {"view_id": view, "name": live_name(http, view, kind)}
        takes_input = operation.body or operation.query or "{z}" in operation.path
        for mode in list(schemathesis.GenerationMode)[: 2 if takes_input else 1]:
            statuses |= try_cases(
                operation.as_strategy(generation_mode=mode), ids, EXAMPLES if takes_input else 1
            )
        http.delete(f"/api/views/{view}")
    assert statuses >= {200, 201, 204, 404, 409, 422}


def live_name(http, view, kind):
    car = http.post(f"/api/views/{view}/mode", json={"mode": "drive"}).json["id"]
    if kind == "stamps":
        return http.post("/api/stamps", json={"type": "van", "latitude": 47.001, "longitude": 8}).json["id"]
    return {"vehicles": car, "actors": "player"}.get(kind)


def try_cases(cases, ids, count):
    statuses = set()

    @settings(max_examples=count, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(cases)
    def attempt(case):
        case.path_parameters.update({name: ids[name] for name in case.path_parameters if ids.get(name)})
        reply = case.call_and_validate(
            "http://localhost", headers={"Accept-Encoding": "identity"}, checks=CHECKS
        )
        statuses.add(reply.status_code)

    # Some routes take nothing that could be wrong.
    with suppress(Unsatisfiable, SkipTest):
        attempt()
    return statuses
