import json
import re

from pytest import approx

from earth_view.runtime.resources import ROOT

MAPLIBRE = ROOT / "static/node_modules/maplibre-gl/dist/maplibre-gl.js"
SECRET = "correct-horse-battery"


def test_maplibre_reads_heights_from_the_tilejson(page, site, vale):
    site.bodies["/map.html"] = b'<div id="map" style="width: 200px; height: 200px"></div>'
    page.goto(f"{site.url}/map.html")
    page.add_script_tag(path=MAPLIBRE)
    slope = list(reversed(vale.at(-400, 900).values()))
    height = page.evaluate(
        """async ([url, center]) => {
            const sources = { dem: { type: "raster-dem", url } };
            const style = { version: 8, sources, layers: [], terrain: { source: "dem" } };
            const map = new maplibregl.Map({ container: "map", style, center, zoom: 17 });
            await new Promise((resolve, reject) => {
                map.on("idle", resolve);
                map.on("error", (event) => reject(event.error));
            });
            return map.queryTerrainElevation(center);
        }""",
        [f"{vale.url}/tiles/terrain.json", slope],
    )
    assert height == approx(300, abs=1.5)


def test_the_page_and_an_embedded_view_get_in_with_a_token(page, site, serve, vale):
    url = serve(vale.folder, "--allow-origin", site.url, "--token", SECRET)
    is_running = "() => window.earthView?.vehicleStatus().time > 0.2"
    page.goto(f"{url}/?render=demand&token={SECRET}")
    page.wait_for_function(is_running)
    assert SECRET not in page.url
    page.context.clear_cookies()
    options = json.dumps({"token": SECRET, "render": "demand"})
    site.bodies["/token.html"] = f"""<canvas></canvas><script type="module">
        import {{ mountEarthView }} from "{url}/static/earth-view.js";
        window.earthView = await mountEarthView({{ canvas: document.querySelector("canvas"), ...{options} }});
    </script>""".encode()
    page.goto(f"{site.url}/token.html")
    page.wait_for_function(is_running)


def test_the_manuals_page_runs(page, site, vale):
    texts = ((ROOT / name).read_text("utf-8") for name in ("README.md", "docs/embedding.md"))
    (html,) = {block for text in texts for block in re.findall(r"```html\n(.*?)```", text, re.DOTALL)}
    html = html.replace("http://127.0.0.1:8000", vale.url).replace("</script>", "window.view = view</script>")
    site.bodies["/manual.html"] = html.replace("({ canvas", '({ render: "demand", canvas').encode()
    page.goto(f"{site.url}/manual.html")
    page.wait_for_function("() => window.view?.vehicleStatus().kind === 'aircraft'")
