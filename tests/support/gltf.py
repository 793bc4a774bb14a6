"""The Khronos glTF validator, which the page's build installs."""

import json
import subprocess
from pathlib import Path

_SCRIPT = """
const { validateBytes } = require("gltf-validator");
const check = (path) => validateBytes(new Uint8Array(require("fs").readFileSync(path)));
Promise.all(process.argv.slice(1).map(check)).then((reports) => {
  console.log(JSON.stringify(reports.flatMap((report) => report.issues.messages)));
});
"""


def validate(paths):
    """The errors and warnings in some files."""
    command = ["node", "-e", _SCRIPT, *map(str, paths)]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[2] / "static")
    return [issue for issue in json.loads(output) if issue["severity"] <= 1]
