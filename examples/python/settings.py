"""The service's settings, from the environment."""

from os import getenv


def _choice(name: str, default: str, other: str) -> str:
    value = getenv(name, default)
    if value not in (default, other):
        raise SystemExit(f"{name} must be {default} or {other}")
    return value


LISTEN_HOST = getenv("LISTEN_HOST", "127.0.0.1")
LISTEN_PORT = int(getenv("LISTEN_PORT", "8080"))
REDIS_URL = getenv("REDIS_URL", "redis://127.0.0.1:6390")
REDIS_CLUSTER = _choice("REDIS_MODE", "standalone", "cluster") == "cluster"
REDIS_TIMEOUT_MS = int(getenv("REDIS_TIMEOUT_MS", "250"))
ALLOW_WHEN_DOWN = _choice("WHEN_REDIS_DOWN", "deny", "allow") == "allow"
API_RULE = getenv("API_RULE", "token 10 1/s")
REPORT_RULE = getenv("REPORT_RULE", "sliding 2 1m")

if REDIS_TIMEOUT_MS <= 0:
    raise SystemExit("REDIS_TIMEOUT_MS must be a whole number above 0")
