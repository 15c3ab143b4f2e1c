"""The files in examples/prometheus, run by the real exporter and the real Prometheus."""

import json
import re
import shlex
import shutil
import subprocess
from urllib.parse import urlencode

import pytest

from processes import EXAMPLES, LOOPBACK, PATIENCE_SECONDS, Process, free_port, wait_until
from redis_servers import PASSWORD, RedisServer

SETUP = EXAMPLES / "prometheus"


@pytest.fixture
def exporter(run, tmp_path):
    (assignment,) = shlex.split((SETUP / "exporter.default").read_text(), comments=True)
    port = free_port()
    arguments = shlex.split(
        assignment.removeprefix("ARGS=")
        .replace("/etc/prometheus", shlex.quote(str(SETUP)))
        .replace(":9121", f":{port}")
    )
    command = ["prometheus-redis-exporter", *arguments]
    return run(Process(command, port, tmp_path, {"REDIS_PASSWORD": PASSWORD}))


@pytest.fixture
def prometheus_for(run, exporter, tmp_path):
    def prometheus_for(redis):
        (tmp_path / "prometheus.yml").write_text(
            (SETUP / "prometheus.yml")
            .read_text()
            .replace("127.0.0.1:6390", redis.address)
            .replace("127.0.0.1:9121", exporter.address)
            .replace("30s", "2s")
        )
        shutil.copy(SETUP / "rl_alerts.yml", tmp_path)
        port = free_port()
        command = [
            "prometheus",
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=data",
            f"--web.listen-address={LOOPBACK}:{port}",
        ]
        prometheus = run(Process(command, port, tmp_path))
        wait_until(lambda: prometheus.get("/-/ready").status == 200)
        return prometheus

    return prometheus_for


def query(prometheus, expression):
    reply = prometheus.get("/api/v1/query?" + urlencode({"query": expression}))
    return json.loads(reply.body)["data"]["result"]


def scrape(exporter, redis):
    return exporter.get(f"/scrape?target={redis.address}").body.splitlines()


def test_prometheus_stores_the_counters_by_rule_and_by_algorithm(prometheus_for, redis):
    rules = {"login": "fixed 2 1h ban 1h", "api:v1/x": "token 1 1/h", "unused": "unlimited"}
    redis.call("CONFIG SET", "rl.rules", ";".join(f"{name}={rules[name]}" for name in rules))
    for rule in ["login"] * 5 + ["api:v1/x"] * 2 + ["sliding 1 1h shadow"] * 2:
        redis.call("RL.TAKE", rule, rule)
    redis.call("RL.RULE", "SET", "bulk", "fixed 100 1h")
    redis.call("RL.TAKE", "bulk", "bulk", 40)
    redis.call("CONFIG SET", "maxmemory", "1gb", "maxmemory-policy", "allkeys-lru")
    wait_until(lambda: redis.call("INFO", "rl")["rl_evictable"])
    prometheus = prometheus_for(redis)

    stored = {}
    for sample in wait_until(lambda: query(prometheus, '{__name__=~"rl_.+"}')):
        labels = sample["metric"]
        assert (labels.pop("job"), labels.pop("instance")) == ("redis-rl", redis.address)
        stored[(labels.pop("__name__"), *labels.items())] = int(sample["value"][1])

    expected = {
        ("rl_rule_allowed_total", ("rule", "login")): 2,
        ("rl_rule_denied_total", ("rule", "login")): 3,
        ("rl_rule_bans_total", ("rule", "login")): 1,
        ("rl_rule_errors_total", ("rule", "login")): 0,
        ("rl_rule_denied_total", ("rule", "api:v1/x")): 1,
        ("rl_rule_allowed_total", ("rule", "unused")): None,
        ("rl_algorithm_denied_total", ("algorithm", "fixed")): 3,
        ("rl_algorithm_shadow_denied_total", ("algorithm", "sliding")): 1,
        ("rl_denied_total",): 4,
        ("rl_shadow_denied_total",): 1,
        ("rl_rule_units_total", ("rule", "bulk")): 40,
        ("rl_algorithm_units_total", ("algorithm", "fixed")): 42,
        ("rl_units_total",): redis.call("INFO", "rl")["rl_units"],
        ("rl_rules",): 4,
        ("rl_rules_version",): 1,
        ("rl_evictable",): 1,
        ("rl_rules_digest",): redis.call("INFO", "rl")["rl_rules_digest"],
    }
    assert {series: stored.get(series) for series in expected} == expected
    assert "RateLimitRulesDiffer" in prometheus.get("/api/v1/rules").body


def test_the_exporter_serves_ten_thousand_rules(exporter, redis):
    names = [f"rule{number}" for number in range(10_000)]
    redis.call("CONFIG SET", "rl.rules", ";".join(f"{name}=fixed 0 1h" for name in names))
    for name in names:
        redis.call("RL.TAKE", "key", name)

    denied_once = re.compile(r'key="rl_rule_denied_total/(\w+)"} 1$')
    matches = filter(None, map(denied_once.search, scrape(exporter, redis)))
    assert {match[1] for match in matches} == set(names)


def test_a_node_without_the_module_has_no_rl_metrics(exporter, run, tmp_path):
    lines = scrape(exporter, run(RedisServer(tmp_path, module=False)))
    assert "redis_up 1" in lines
    assert not [line for line in lines if line.startswith("redis_script_values")]


def test_the_alert_rules():
    command = ["promtool", "test", "rules", EXAMPLES / "tests/rl_alerts_test.yml"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert result.returncode == 0, result.stdout + result.stderr
