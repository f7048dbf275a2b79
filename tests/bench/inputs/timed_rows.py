"""Sums up the rows of timed loads for one function over the results of several runs.

usage: timed_rows.py error FUNCTION METRIC SHARE FILE...   the largest error, in points
       timed_rows.py least FUNCTION METRIC FILE...         the least measured share, in percent
       timed_rows.py count FUNCTION METRIC VERDICT FILE... the runs in which a row has that verdict
       timed_rows.py whole FUNCTION METRIC VERDICT FILE... those in which every such row has it
FUNCTION may be "total", and METRIC is a regular expression.
"""
import json
import re
import sys
from typing import Any


def rows_in(path: str, function: str, metric: str) -> list[dict[str, Any]]:
    with open(path, encoding="utf-8") as file:
        rows = [row for row in json.load(file)["comparison"]
                if row["evidence"] == "timing" and row["where"].get("name", "total") == function
                and re.match(metric, row["metric"])]
    if not rows:
        sys.exit(f"{path} has no row of {metric} for {function}")
    return rows


def main(question: str, function: str, metric: str, *rest: str) -> float:
    wanted, paths = ("", rest) if question == "least" else (rest[0], rest[1:])
    runs = [rows_in(path, function, metric) for path in paths]
    shares = [row["measured"] for rows in runs for row in rows if row["measured"] is not None]
    if question == "error":
        return 100 * max(abs(share - float(wanted)) for share in shares)
    if question == "least":
        return 100 * min(shares)
    holds = any if question == "count" else all
    return sum(holds(row["verdict"] == wanted for row in rows) for rows in runs)


print(main(*sys.argv[1:]))
