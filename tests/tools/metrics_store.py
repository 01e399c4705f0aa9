"""/api/v1/query_range as Prometheus, Thanos and Mimir answer it, for fault_server.py.

The parameters, their errors and the statuses follow Prometheus's web/api/v1/api.go, and the samples its promql/engine.go.
Thanos's differences follow its pkg/api/api.go, pkg/store/proxy.go and pkg/extannotations, and Mimir's its pkg/api/error
and pkg/frontend/querymiddleware. Of PromQL it knows a selector, alone or under `max by`.

The keys of a rule:

    "store": FILE        The raw samples, as one or more replies to range queries.
    "service": NAME      prometheus (the default), thanos or mimir.
    "max_samples": N     A query that gives more is refused.
    "times_out_over": N  A query that gives more samples than that takes too long.
    "remarks": true      The engine has a remark on every query.
    "store_is_down": true   Thanos: one of its stores does not answer.
    "tenant": NAME       Mimir: whose the series are.
    "max_series": N, "max_length": SECONDS, "oldest": TIME, "aligns": true   Mimir: the tenant's limits.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Labels = tuple[tuple[str, str], ...]

LOOKBACK = 300_000
MOST_STEPS = 11_000
STATUSES = {"bad_data": 400, "execution": 422, "timeout": 503}
MATCHER = r'(\w+)(=~|!~|!=|=)("(?:[^"\\]|\\.)*")'
SELECTOR = rf"(?P<name>\w+)\{{(?P<matchers>(?:{MATCHER},?)*)\}}"


class Refusal(Exception):
    """Its arguments are the errorType and the error."""


def invalid(parameter: str, why: str) -> Refusal:
    return Refusal("bad_data", f'invalid parameter "{parameter}": {why}')


def millis(form: dict[str, str], name: str) -> int:
    try:
        return round(float(form.get(name, "")) * 1000)
    except ValueError:
        kind = "duration" if name == "step" else "timestamp"
        raise invalid(name, f'cannot parse "{form.get(name, "")}" to a valid {kind}') from None


def instants(rule: Json, form: dict[str, str]) -> range:
    start, end, step = (millis(form, name) for name in ("start", "end", "step"))
    if end < start:
        raise invalid("end", "end timestamp must not be before start time")
    if step <= 0:
        raise invalid("step", "zero or negative query resolution step widths are not accepted")
    if (end - start) // step > MOST_STEPS:
        raise Refusal("bad_data", "exceeded maximum resolution of 11,000 points per timeseries")
    start = max(start, round(rule.get("oldest", 0) * 1000))
    if "max_length" in rule and end - start > rule["max_length"] * 1000:
        raise Refusal("bad_data", "the total query time range exceeds the limit (err-mimir-max-total-query-length)")
    if rule.get("aligns"):
        start, end = start // step * step, end // step * step
    return range(start, end + 1, step)


def stored(file: str) -> Iterator[Json]:
    text = Path(file).read_text(encoding="utf-8").strip()
    while text:
        reply, end = json.JSONDecoder().raw_decode(text)
        yield from reply["data"]["result"]
        text = text[end:].lstrip()


def matches(labels: dict[str, str], matchers: str) -> bool:
    """A label that a series lacks is empty, and a pattern has to match all of a value."""
    for name, operator, quoted in re.findall(MATCHER, matchers):
        value, wanted = labels.get(name) or "", json.loads(quoted)
        is_like = bool(re.fullmatch(wanted, value)) if operator.endswith("~") else value == wanted
        if is_like == operator.startswith("!"):
            return False
    return True


def sampled(series: Json, times: range) -> dict[int, str]:
    """At each instant, the latest sample that is less than five minutes old."""
    stamps = [round(at * 1000) for at, _ in series["values"]]
    latest = ((at, bisect_right(stamps, at) - 1) for at in times)
    return {at: series["values"][index][1] for at, index in latest if index >= 0 and at - stamps[index] < LOOKBACK}


def evaluate(rule: Json, query: str, times: range) -> list[Json]:
    everything = list(stored(rule["store"]))
    parts = re.fullmatch(rf"max by \((?P<kept>[\w,]*)\) \({SELECTOR}\)", query) or re.fullmatch(SELECTOR, query)
    if not parts:
        if any(series["metric"]["__name__"] + "{" in query for series in everything):
            raise invalid("query", "the stand-in does not know this PromQL")
        return []
    chosen = [(series["metric"], values) for series in everything
              if series["metric"]["__name__"] == parts["name"] and matches(series["metric"], parts["matchers"])
              if (values := sampled(series, times))]
    samples = sum(len(values) for _, values in chosen)
    if len(chosen) > rule.get("max_series", len(chosen)):
        raise Refusal("execution", "the query exceeded the maximum number of series (err-mimir-max-series-per-query)")
    if samples > rule.get("max_samples", samples):
        raise Refusal("execution", "query processing would load too many samples into memory in query execution")
    if "times_out_over" in rule and max(samples, 1) > rule["times_out_over"]:
        raise Refusal("timeout", "query timed out in expression evaluation")
    kept = parts.groupdict().get("kept")
    groups: dict[Labels, dict[int, str]] = {}
    for labels, values in chosen:
        key = tuple(sorted((name, value) for name, value in labels.items() if value and (kept is None or name in kept.split(","))))
        group = groups.setdefault(key, {})
        group.update({at: max(value, group.get(at, value), key=float) for at, value in values.items()})
    return [{"metric": dict(key), "values": [[at / 1000 if at % 1000 else at // 1000, group[at]] for at in sorted(group)]}
            for key, group in sorted(groups.items())]


def success(rule: Json, form: dict[str, str], is_owner: bool) -> Json:
    times = instants(rule, form)
    result = evaluate(rule, form.get("query", ""), times) if is_owner else []
    reply: Json = {"status": "success", "data": {"resultType": "matrix", "result": result}}
    if rule.get("store_is_down"):
        failure = "rpc error: code = Unavailable desc = connection refused"
        if form.get("partial_response") == "false":
            raise Refusal("execution", f"rpc error: code = Aborted desc = {failure}")
        reply["warnings"] = [failure]
    if rule.get("remarks"):
        key = "warnings" if rule.get("service") == "thanos" else "infos"
        reply.setdefault(key, []).append("PromQL info: metric might not be a counter")
    return reply


def answer(rule: Json, path: str, form: dict[str, str], tenant: str | None) -> tuple[int, str]:
    """The status and the body."""
    if not path.endswith("/api/v1/query_range"):
        return 404, "404 page not found\n"
    if "tenant" in rule and not tenant:
        return 401, "no org id\n"
    try:
        return 200, json.dumps(success(rule, form, rule.get("tenant", tenant) == tenant))
    except Refusal as refusal:
        kind, error = refusal.args
        return STATUSES[kind], json.dumps({"status": "error", "errorType": kind, "error": error})
