"""An HTTP service that limits each caller."""

import math
import time

import waitress
from flask import Flask, Response, request

import settings
from connection import Connection
from errors import RedisDownError
from limiter import Decision, Limit, Limiter

app = Flask(__name__)
limiter = Limiter(
    Connection(
        settings.REDIS_URL, settings.REDIS_CLUSTER, settings.SENTINELS, settings.REDIS_TIMEOUT_MS
    )
)


def api_limits(caller: str) -> list[Limit]:
    # The braces are a hash tag: one caller's keys share a cluster slot.
    return [Limit(f"rl:{{{caller}}}:api", settings.API_RULE)]


def report_limits(caller: str) -> list[Limit]:
    return [*api_limits(caller), Limit(f"rl:{{{caller}}}:report", settings.REPORT_RULE)]


def peer_address() -> str:
    # Not a header, which the caller could change on every request.
    return str(request.remote_addr)


@app.get("/")
def hello() -> Response:
    return limited(api_limits(peer_address()), "Hello")


@app.get("/report")
def report() -> Response:
    return limited(report_limits(peer_address()), "Your report")


def limited(limits: list[Limit], body: str) -> Response:
    try:
        decision = limiter.take(limits)
    except RedisDownError as error:
        app.logger.warning("Redis is down: %s", error)
        if settings.ALLOW_WHEN_DOWN:
            return text(200, body, {})
        return text(503, "Service Unavailable", {"Retry-After": "1"})
    # Flask logs any other error and answers 500, so a fault never lets a request in.

    if not decision.allowed:
        return text(429, "Too Many Requests", rate_limit_headers(decision))
    time.sleep(decision.wait_ms / 1000)  # Leaky and MAXWAIT rules admit with a wait.
    return text(200, body, rate_limit_headers(decision))


def rate_limit_headers(decision: Decision) -> dict[str, str]:
    headers = {
        "X-RateLimit-Limit": str(decision.limit),
        "X-RateLimit-Remaining": str(decision.remaining),
        "X-RateLimit-Reset": str(math.ceil(decision.reset_ms / 1000)),
    }
    if not decision.allowed and decision.wait_ms >= 0:  # -1: no wait would help.
        headers["Retry-After"] = str(math.ceil(decision.wait_ms / 1000))
    return headers


def text(status: int, body: str, headers: dict[str, str]) -> Response:
    return Response(f"{body}\n", status, headers, mimetype="text/plain")


if __name__ == "__main__":
    # Later on, a wrong address would pass for an outage.
    limiter.peek(report_limits("startup"))
    waitress.serve(app, host=settings.LISTEN_HOST, port=settings.LISTEN_PORT, threads=32)
