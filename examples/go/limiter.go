package main

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

type limit struct{ key, rule string }

type decision struct {
	allowed                           bool
	limit, remaining, waitMs, resetMs int64
}

// limiter asks Redis for decisions.
type limiter struct {
	redis   redis.UniversalClient
	timeout time.Duration
}

func newLimiter(url string, cluster bool, timeout time.Duration) (limiter, error) {
	node, err := redis.ParseURL(url)
	if err != nil {
		return limiter{}, err
	}
	client := redis.NewUniversalClient(&redis.UniversalOptions{
		Addrs:         []string{node.Addr},
		Username:      node.Username,
		Password:      node.Password,
		DB:            node.DB,
		TLSConfig:     node.TLSConfig,
		IsClusterMode: cluster,
		// Without this, the client ignores a context's deadline while it waits for a reply.
		ContextTimeoutEnabled: true,
		ReadTimeout:           timeout,
		// A call that timed out may have been counted; a retry would count it twice.
		MaxRetries: -1,
	})
	return limiter{client, timeout}, nil
}

func (l limiter) take(limits []limit) (decision, error) { return l.decide("RL.TAKE", limits) }
func (l limiter) peek(limits []limit) (decision, error) { return l.decide("RL.PEEK", limits) }

func (l limiter) decide(command string, limits []limit) (decision, error) {
	// Not the request's context: a caller who hangs up must not pass for an outage.
	ctx, cancel := context.WithTimeout(context.Background(), l.timeout)
	defer cancel()

	words := []any{command}
	for _, each := range limits {
		words = append(words, each.key, each.rule, 1)
	}
	reply, err := l.redis.Do(ctx, words...).Int64Slice()
	if err != nil {
		return decision{}, err
	}
	return decision{reply[0] == 1, reply[1], reply[2], reply[3], reply[4]}, nil
}

// isOutage reports whether Redis is unreachable, slow or not ready. Any other error is a fault.
func isOutage(err error) bool {
	_, answered := errors.AsType[redis.Error](err)
	return !answered || redis.IsLoadingError(err) || redis.IsClusterDownError(err) ||
		redis.IsMasterDownError(err) || redis.IsTryAgainError(err)
}
