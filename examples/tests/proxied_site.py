"""One primary that clients reach through a proxy: alone, as a cluster, or behind Sentinel."""

from processes import LOOPBACK
from proxy import Proxy
from redis_servers import RedisServer, Sentinel, form_cluster, sentinel_settings

MODES = ["standalone", "cluster", "sentinel"]


class Site:
    def __init__(self, run, directory, mode):
        self.run = run
        self.directory = directory
        self.redis = RedisServer(directory, cluster=mode == "cluster")
        self.proxy = run(Proxy(self.redis.port))
        self.url = self.redis.url.replace(str(self.redis.port), str(self.proxy.port))
        self.settings = {"REDIS_MODE": mode}
        if mode == "cluster":
            self.redis.command += ["--cluster-announce-ip", LOOPBACK]
            self.redis.command += ["--cluster-announce-port", self.proxy.port]
        run(self.redis)
        if mode == "cluster":
            form_cluster([self.redis])
        if mode == "sentinel":
            self.settings = sentinel_settings([run(Sentinel(directory, self.proxy.port))])
