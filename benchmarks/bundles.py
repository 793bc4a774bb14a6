"""Parts of the page, bundled to be tested or photographed alone."""

import json
import subprocess
from pathlib import Path

STATIC = Path(__file__).parents[1] / "static"


def bundle(source: str) -> str:
    """A script that puts what `source` exports in `rig`. Its imports start from static/src."""
    options = {"bundle": True, "globalName": "rig", "write": False, "loader": {".glsl": "text"}}
    build = f"""
        const stdin = {{ contents: require("node:fs").readFileSync(0, "utf8"), resolveDir: "src" }};
        const options = {json.dumps(options)};
        process.stdout.write(require("esbuild").buildSync({{ stdin, ...options }}).outputFiles[0].text);
    """
    command = ["node", "--input-type=commonjs", "--eval", build]
    return subprocess.run(
        command, input=source, cwd=STATIC, stdout=subprocess.PIPE, text=True, check=True
    ).stdout
