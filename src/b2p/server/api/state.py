"""How the server is doing: for probes, for Prometheus, and for the console."""

import time
from collections.abc import Iterator

from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, Metric, ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector
from starlette.responses import Response

import b2p
from b2p.server.board import BOUNDS, COUNTS, STATUSES
from b2p.server.limits import Refusal
from b2p.server.messages import Health, ModelStatus, Status
from b2p.server.operations import OPERATIONS, operation
from b2p.server.service import Service

_FAR_BEHIND = 100_000  # records


@operation("GET", "/healthz", None)
async def health(service: Service) -> Health:
    """200 while the process answers."""
    return Health("degraded" if service.faults else "ok", list(service.faults))


@operation("GET", "/readyz", None)
async def readiness(service: Service) -> Health:
    """200 if this replica should get traffic, and 503 while it is far behind the log.

    A database that is down does not fail it: all replicas would leave, though they can still list.
    """
    if (lag := service.journal.head - service.journal.position) > _FAR_BEHIND:
        raise Refusal(503, f"catching up with the log, {lag:,} records behind")
    return await health(service)


@operation("GET", "/v1/status", "read")
async def status(service: Service) -> Status:
    """The model, and the traffic of all workers since the start."""
    recommender, model, now = service.recommender, service.model, time.time()
    traffic = service.board.traffic(_names())
    requests = {
        name: {str(code): int(n) for code, n in zip(STATUSES, statuses, strict=True) if n}
        for name, (statuses, _, _) in traffic.items()
    }
    return Status(
        b2p.__version__,
        now - service.board.started,
        ModelStatus(
            recommender.model.name,
            model.path.name,
            *model.follower.recommender.size,
            age_seconds=now - model.edition.written / 1e9,
            position=model.follower.position,
            refitting=service.upkeep.refitting,
        ),
        service.board.counts(),
        {name: counts for name, counts in requests.items() if counts},
        {name: float(seconds) for name, (_, _, seconds) in traffic.items() if seconds},
        service.faults,
    )


@operation("GET", "/metrics", "read")
async def metrics(service: Service) -> Response:
    """Prometheus metrics. Counts are over all workers."""
    text = generate_latest(_Metrics(service, await status(service)))
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)


@operation("POST", "/v1/refit", "admin", status=202)
async def refit(service: Service) -> Status:
    """Start a refit now, unless one is under way."""
    for upkeep in service.upkeeps:
        upkeep.start_refit()
    return await status(service)


def _names() -> list[str]:
    return [*(declared.name for declared in OPERATIONS), "unknown"]


class _Metrics(Collector):
    def __init__(self, service: Service, found: Status) -> None:
        self._service, self._status = service, found

    def collect(self) -> Iterator[Metric]:
        found, model = self._status, self._status.model
        yield from self._traffic()
        for name, meaning in COUNTS.items():
            yield CounterMetricFamily(f"b2p_{name}", meaning, found.counts[name])
        lag = max(self._service.journal.head - model.position, 0)
        for name, meaning, value in (
            ("model_age_seconds", "Since the model file was fitted or updated", model.age_seconds),
            ("users", "Users that the model knows", model.users),
            ("items", "Items that the model knows", model.items),
            ("log_position", "The last position of the log that is served", model.position),
            ("log_lag", "Records that are committed but not yet served", lag),
        ):
            yield GaugeMetricFamily(f"b2p_{name}", meaning, value)
        faults = GaugeMetricFamily("b2p_fault", "1 while this part is failing", labels=["part"])
        for part in ("log", "file", "refit"):
            faults.add_metric([part], part in found.faults)
        yield faults
        yield from ProcessCollector(registry=None).collect()

    def _traffic(self) -> Iterator[Metric]:
        requests = CounterMetricFamily("b2p_requests", "Answers", labels=["operation", "status"])
        times = HistogramMetricFamily("b2p_request_seconds", "Time to answer", labels=["operation"])
        for name, counts in self._status.requests.items():
            for code, count in counts.items():
                requests.add_metric([name, code], count)
        for name, (_, buckets, seconds) in self._service.board.traffic(_names()).items():
            if buckets.any():
                bounds = [*map(str, BOUNDS), "+Inf"]
                times.add_metric(
                    [name], [*zip(bounds, buckets.cumsum().tolist(), strict=True)], seconds
                )
        yield from (requests, times)
