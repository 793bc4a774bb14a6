import json


def write_pack(folder, *types, files=None, **manifest):
    """`files` are by their paths in it: bytes, text, or what is to be written as JSON."""
    documents = {"pack.json": {"version": 1, **manifest}} | {f"types/{x['id']}.json": x for x in types}
    for name, contents in (documents | (files or {})).items():
        text = json.dumps(contents) if isinstance(contents, dict) else contents
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder
