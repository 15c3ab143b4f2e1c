// An HTTP service that limits each caller.
package main

import (
	"fmt"
	"log"
	"net"
	"net/http"
	"strconv"
	"time"
)

func main() {
	client, err := newClient()
	if err != nil {
		log.Fatal(err)
	}
	limiter := limiter{client, redisTimeout}
	// Later on, a wrong address would pass for an outage.
	if _, err := limiter.peek(reportLimits("startup")); err != nil {
		log.Fatal(err)
	}

	http.Handle("GET /{$}", limited(limiter, apiLimits, text("Hello")))
	http.Handle("GET /report", limited(limiter, reportLimits, text("Your report")))
	server := http.Server{Addr: listenAddress, ReadHeaderTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}

func apiLimits(caller string) []limit {
	// The braces are a hash tag: one caller's keys share a cluster slot.
	return []limit{{"rl:{" + caller + "}:api", apiRule}}
}

func reportLimits(caller string) []limit {
	return append(apiLimits(caller), limit{"rl:{" + caller + "}:report", reportRule})
}

func limited(limiter limiter, limitsOf func(string) []limit, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// Not a header, which the caller could change on every request.
		caller, _, _ := net.SplitHostPort(r.RemoteAddr)

		decision, err := limiter.take(limitsOf(caller))
		switch {
		case err == nil:
			setRateLimitHeaders(w.Header(), decision)
			if !decision.allowed {
				refuse(w, http.StatusTooManyRequests)
				return
			}
			// Leaky and MAXWAIT rules admit with a wait.
			time.Sleep(time.Duration(decision.waitMs) * time.Millisecond)
		case kindOf(err) != fault:
			log.Printf("Redis is down: %v", err)
			if !allowWhenDown {
				w.Header().Set("Retry-After", "1")
				refuse(w, http.StatusServiceUnavailable)
				return
			}
		default:
			log.Printf("Rate limiter fault: %v", err)
			refuse(w, http.StatusInternalServerError)
			return
		}
		next.ServeHTTP(w, r)
	}
}

func setRateLimitHeaders(headers http.Header, decision decision) {
	headers.Set("X-RateLimit-Limit", strconv.FormatInt(decision.limit, 10))
	headers.Set("X-RateLimit-Remaining", strconv.FormatInt(decision.remaining, 10))
	headers.Set("X-RateLimit-Reset", wholeSeconds(decision.resetMs))
	if !decision.allowed && decision.waitMs >= 0 { // -1: no wait would help.
		headers.Set("Retry-After", wholeSeconds(decision.waitMs))
	}
}

func wholeSeconds(milliseconds int64) string {
	return strconv.FormatInt((milliseconds+999)/1000, 10)
}

func refuse(w http.ResponseWriter, status int) {
	http.Error(w, http.StatusText(status), status)
}

func text(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, body) }
}
