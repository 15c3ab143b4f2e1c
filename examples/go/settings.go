package main

import (
	"cmp"
	"log"
	"net"
	"os"
	"strconv"
	"time"
)

// The service's settings, from the environment.
var (
	listenAddress = net.JoinHostPort(env("LISTEN_HOST", "127.0.0.1"), env("LISTEN_PORT", "8080"))
	redisURL      = env("REDIS_URL", "redis://127.0.0.1:6390")
	redisCluster  = choice("REDIS_MODE", "standalone", "cluster") == "cluster"
	redisTimeout  = milliseconds("REDIS_TIMEOUT_MS", "250")
	allowWhenDown = choice("WHEN_REDIS_DOWN", "deny", "allow") == "allow"
	apiRule       = env("API_RULE", "token 10 1/s")
	reportRule    = env("REPORT_RULE", "sliding 2 1m")
)

func env(name, fallback string) string {
	return cmp.Or(os.Getenv(name), fallback)
}

func choice(name, fallback, other string) string {
	value := env(name, fallback)
	if value != fallback && value != other {
		log.Fatalf("%s must be %s or %s", name, fallback, other)
	}
	return value
}

func milliseconds(name, fallback string) time.Duration {
	count, err := strconv.Atoi(env(name, fallback))
	if err != nil || count <= 0 {
		log.Fatalf("%s must be a whole number above 0", name)
	}
	return time.Duration(count) * time.Millisecond
}
