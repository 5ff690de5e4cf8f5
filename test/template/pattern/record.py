"""Rewrites recorded.jsonl with what Python's `re` makes of each pattern in it.

The first line lists the texts. To add a case, append {"pattern": ...} and run: python3 record.py
"""
import json
import pathlib
import re
import warnings

warnings.simplefilter("ignore")
path = pathlib.Path(__file__).with_name("recorded.jsonl")
head, *lines = path.read_text().splitlines()


def record(pattern):
    try:
        match = re.compile(pattern).match
    except re.error:
        return {"pattern": pattern, "error": True}
    accepted = [text for text in json.loads(head) if (found := match(text)) and found.end() == len(text)]
    return {"pattern": pattern, "accepts": accepted}


cases = [json.dumps(record(json.loads(line)["pattern"])) for line in lines]
path.write_text("\n".join([head, *cases]) + "\n")
