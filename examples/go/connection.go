package main

import (
	"context"
	"time"

	"github.com/redis/go-redis/v9"
)

const retryPause = 20 * time.Millisecond

// newClient makes a client for one server, a cluster or a Sentinel service.
func newClient() (redis.UniversalClient, error) {
	node, err := redis.ParseURL(redisURL)
	if err != nil {
		return nil, err
	}
	options := redis.UniversalOptions{
		Addrs:     []string{node.Addr},
		Username:  node.Username,
		Password:  node.Password,
		DB:        node.DB,
		TLSConfig: node.TLSConfig,
		// Without this, the client ignores a context's deadline while it waits for a reply.
		ContextTimeoutEnabled: true,
		ReadTimeout:           redisTimeout,
		DialerRetries:         1,
		MaxRetries:            -1,
	}
	switch redisMode {
	case "cluster":
		cluster := options.Cluster()
		// A frozen primary sends no redirect, so only a reload finds its successor.
		cluster.ClusterStateReloadInterval = time.Second
		return redis.NewClusterClient(cluster), nil
	case "sentinel":
		options.Addrs = sentinelAddresses
		options.MasterName = sentinelService
		options.SentinelPassword = sentinelPassword
	}
	return redis.NewUniversalClient(&options), nil
}

// sentOnce is a call that the client does not resend, as the cluster client would whatever
// MaxRetries says. One whose reply was lost may have been counted, and would count twice.
type sentOnce struct{ *redis.Cmd }

func (sentOnce) NoRetry() bool { return true }

// call repeats a command only if Redis refused to run it, and only until ctx ends.
func call(ctx context.Context, client redis.UniversalClient, words []any) ([]int64, error) {
	for {
		command := sentOnce{redis.NewCmd(ctx, words...)}
		err := client.Process(ctx, command)
		if err == nil {
			return command.Int64Slice()
		}
		if kindOf(err) != retry {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, err
		case <-time.After(retryPause):
		}
	}
}
