package spec

import (
	"fmt"
	"time"
)

// CloudConfig overrides parts of azure.json, which the cloud controller, the disk driver and the autoscaler read.
type CloudConfig struct {
	// RateLimit bounds calls to each of Azure's APIs. It is off unless a value is given, and the rest then have the
	// controllers' defaults.
	RateLimit RateLimit `json:"rateLimit"`
	// Backoff repeats failed calls. It is off unless a value is given, and the other then has the controllers' default.
	Backoff Backoff `json:"backoff"`
	// UseInstanceMetadata lets the cloud controller ask the metadata service about its own VM. Default: false.
	UseInstanceMetadata bool `json:"useInstanceMetadata"`
}

// RateLimit is a token bucket for reads and one for writes.
type RateLimit struct {
	// ReadQPS is the reads a second.
	ReadQPS float64 `json:"readQPS"`
	// ReadBurst is the reads at once.
	ReadBurst int `json:"readBurst"`
	// WriteQPS is the writes a second.
	WriteQPS float64 `json:"writeQPS"`
	// WriteBurst is the writes at once.
	WriteBurst int `json:"writeBurst"`
}

// Backoff paces the repeating of failed calls.
type Backoff struct {
	// Retries says how often, up to 20.
	Retries int `json:"retries"`
	// Delay is the first pause, in whole seconds.
	Delay time.Duration `json:"delay"`
}

func (c CloudConfig) check(at place) {
	const most = 10_000
	limit, backoff := at.key("rateLimit"), at.key("backoff")
	rate := func(key string, qps float64) {
		if !(qps >= 0 && qps <= most) {
			limit.key(key).refuse(fmt.Sprint(qps), "give calls a second, up to 10000")
		}
	}
	rate("readQPS", c.RateLimit.ReadQPS)
	rate("writeQPS", c.RateLimit.WriteQPS)
	limit.key("readBurst").between(c.RateLimit.ReadBurst, 0, most)
	limit.key("writeBurst").between(c.RateLimit.WriteBurst, 0, most)
	backoff.key("retries").between(c.Backoff.Retries, 0, 20)
	if delay := c.Backoff.Delay; delay < 0 || delay > 10*time.Minute || delay%time.Second != 0 {
		backoff.key("delay").refuse(delay.String(), "give whole seconds, up to 10m")
	}
}
