package main

import (
	"errors"
	"strings"

	"github.com/redis/go-redis/v9"
)

type kind int

const (
	fault kind = iota
	outage
	retry
)

var kinds = map[string]kind{
	"OOM": outage, "BUSY": outage, "NOREPLICAS": outage, "MISCONF": outage,
	"MASTERDOWN": outage, "CLUSTERDOWN": outage,
	"LOADING": retry, "TRYAGAIN": retry, "READONLY": retry,
	// The cluster client returns these when it has followed too many.
	"MOVED": retry, "ASK": retry,
}

// kindOf sorts errors as the table in docs/clients.md does.
func kindOf(err error) kind {
	reply, answered := errors.AsType[redis.Error](err)
	if !answered || redis.IsMaxClientsError(err) {
		return outage
	}
	code, _, _ := strings.Cut(reply.Error(), " ")
	return kinds[code]
}
