"""Rewrites recorded.jsonl with what the Python yaql library answers for each expression in it.

The first line holds the data. To add a case, append {"expression": ...} and run: python3 record.py
"""
import collections.abc  # noqa: F401 (yaql 2 uses it without importing it)
import json
import pathlib

import yaql

path = pathlib.Path(__file__).with_name("recorded.jsonl")
head, *lines = path.read_text().splitlines()
engine = yaql.YaqlFactory().create({"yaql.convertSetsToLists": True, "yaql.limitIterators": 200})


def record(expression):
    try:
        result = engine(expression).evaluate(json.loads(head), yaql.create_context())
        return {"expression": expression, "result": json.dumps(result)}
    except Exception:
        return {"expression": expression, "error": True}


cases = [json.dumps(record(json.loads(line)["expression"])) for line in lines]
path.write_text("\n".join([head, *cases]) + "\n")
