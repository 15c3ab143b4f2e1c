"""The service's settings, from the environment."""

from os import getenv

from connection import Sentinels


def _choice(name: str, *choices: str) -> str:
    value = getenv(name, choices[0])
    if value not in choices:
        raise SystemExit(f"{name} must be {' or '.join(choices)}")
    return value


LISTEN_HOST = getenv("LISTEN_HOST", "127.0.0.1")
LISTEN_PORT = int(getenv("LISTEN_PORT", "8080"))
REDIS_URL = getenv("REDIS_URL", "redis://127.0.0.1:6390")
REDIS_MODE = _choice("REDIS_MODE", "standalone", "cluster", "sentinel")
REDIS_CLUSTER = REDIS_MODE == "cluster"
SENTINELS = None
if REDIS_MODE == "sentinel":
    SENTINELS = Sentinels(
        getenv("SENTINEL_ADDRESSES", "127.0.0.1:26379").split(","),
        getenv("SENTINEL_SERVICE", "mymaster"),
        getenv("SENTINEL_PASSWORD"),
    )
REDIS_TIMEOUT_MS = int(getenv("REDIS_TIMEOUT_MS", "250"))
ALLOW_WHEN_DOWN = _choice("WHEN_REDIS_DOWN", "deny", "allow") == "allow"
API_RULE = getenv("API_RULE", "token 10 1/s")
REPORT_RULE = getenv("REPORT_RULE", "sliding 2 1m")

if REDIS_TIMEOUT_MS <= 0:
    raise SystemExit("REDIS_TIMEOUT_MS must be a whole number above 0")
