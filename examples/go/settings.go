package main

import (
	"cmp"
	"log"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The service's settings, from the environment.
var (
	listenAddress = net.JoinHostPort(env("LISTEN_HOST", "127.0.0.1"), env("LISTEN_PORT", "8080"))
	redisURL      = env("REDIS_URL", "redis://127.0.0.1:6390")
	redisMode     = choice("REDIS_MODE", "standalone", "cluster", "sentinel")
	redisTimeout  = milliseconds("REDIS_TIMEOUT_MS", "250")
	allowWhenDown = choice("WHEN_REDIS_DOWN", "deny", "allow") == "allow"
	apiRule       = env("API_RULE", "token 10 1/s")
	reportRule    = env("REPORT_RULE", "sliding 2 1m")

	sentinelAddresses = list("SENTINEL_ADDRESSES", "127.0.0.1:26379")
	sentinelService   = env("SENTINEL_SERVICE", "mymaster")
	sentinelPassword  = env("SENTINEL_PASSWORD", "")
)

func env(name, fallback string) string {
	return cmp.Or(os.Getenv(name), fallback)
}

func list(name, fallback string) []string {
	return strings.Fields(strings.ReplaceAll(env(name, fallback), ",", " "))
}

func choice(name string, choices ...string) string {
	value := env(name, choices[0])
	if !slices.Contains(choices, value) {
		log.Fatalf("%s must be %s", name, strings.Join(choices, " or "))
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
