package main

import (
	"context"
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
	reply, err := call(ctx, l.redis, words)
	if err != nil {
		return decision{}, err
	}
	return decision{reply[0] == 1, reply[1], reply[2], reply[3], reply[4]}, nil
}
