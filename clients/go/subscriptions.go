package lapse

import (
	"context"
	"time"
)

// A Subscription is a filter and a cursor in the event log.
type Subscription struct {
	Name        string      `json:"name"`
	Target      string      `json:"target"` // "pull", or the scheme of its configured URL.
	Types       []EventType `json:"types"`
	Topics      []string    `json:"topics"`
	MaxAttempts int         `json:"max_attempts"`
	Backoff     Duration    `json:"backoff"`
	Paused      bool        `json:"paused"`
	Cursor      int64       `json:"cursor"` // Every event up to this one has been taken from the log.
	Lag         int64       `json:"lag"`    // Its events that are neither confirmed nor dead.
	InFlight    int64       `json:"in_flight"`
	Delivered   int64       `json:"delivered"`
	Dead        int64       `json:"dead"`
	Failing     bool        `json:"failing"`
	LastError   string      `json:"last_error"`
	LastErrorAt *time.Time  `json:"last_error_at"`
}

// Start is where a new subscription begins.
type Start string

// The places to begin.
const (
	FromNow   Start = "now" // The default.
	FromStart Start = "start"
)

// SubscriptionInput makes or changes a pull subscription.
type SubscriptionInput struct {
	Types       []EventType `json:"types,omitempty"`  // Empty for all.
	Topics      []string    `json:"topics,omitempty"` // Empty for all.
	From        Start       `json:"from,omitempty"`
	MaxAttempts int         `json:"max_attempts,omitempty"` // 16 by default.
	Backoff     Duration    `json:"backoff,omitempty"`      // Before the first retry: 1s by default.
}

// A DeadLetter is an event that used up its attempts.
type DeadLetter struct {
	Sequence int64     `json:"sequence"`
	Attempts int       `json:"attempts"`
	Error    string    `json:"error"`
	DeadAt   time.Time `json:"dead_at"`
	Event    Event     `json:"event"`
}

// ReplayInput selects dead letters.
type ReplayInput struct {
	Sequence int64 `json:"sequence,omitempty"` // One of them. Zero means all.
}

// PutSubscription makes or changes a pull subscription.
func (c *Client) PutSubscription(ctx context.Context, name string, in SubscriptionInput) (*Subscription, error) {
	return send[Subscription](ctx, c, request{method: "PUT", path: path("/v1/subscriptions/%s", name), body: in})
}

// GetSubscription reads a subscription.
func (c *Client) GetSubscription(ctx context.Context, name string) (*Subscription, error) {
	return send[Subscription](ctx, c, request{method: "GET", path: path("/v1/subscriptions/%s", name)})
}

// ListSubscriptions lists subscriptions by name.
func (c *Client) ListSubscriptions(ctx context.Context, paging Paging) (*Page[Subscription], error) {
	return list[Subscription](ctx, c, listing{path: "/v1/subscriptions", member: "subscriptions"}, paging)
}

// DeleteSubscription deletes a pull subscription. It is not sent again after a lost reply.
func (c *Client) DeleteSubscription(ctx context.Context, name string) (*Subscription, error) {
	return send[Subscription](ctx, c, request{method: "DELETE", path: path("/v1/subscriptions/%s", name), once: true})
}

// PauseSubscription stops delivery.
func (c *Client) PauseSubscription(ctx context.Context, name string) (*Subscription, error) {
	return send[Subscription](ctx, c, request{method: "POST", path: path("/v1/subscriptions/%s/pause", name)})
}

// ResumeSubscription undoes PauseSubscription.
func (c *Client) ResumeSubscription(ctx context.Context, name string) (*Subscription, error) {
	return send[Subscription](ctx, c, request{method: "POST", path: path("/v1/subscriptions/%s/resume", name)})
}

// RewindSubscription makes sequence the next event to deliver. It is not sent again after a lost
// reply.
func (c *Client) RewindSubscription(ctx context.Context, name string, sequence int64) (*Subscription, error) {
	target, body := path("/v1/subscriptions/%s/rewind", name), map[string]int64{"sequence": sequence}
	return send[Subscription](ctx, c, request{method: "POST", path: target, body: body, once: true})
}

// ListDeadLetters lists a subscription's dead letters, oldest first.
func (c *Client) ListDeadLetters(ctx context.Context, name string, paging Paging) (*Page[DeadLetter], error) {
	return list[DeadLetter](ctx, c, listing{path: path("/v1/subscriptions/%s/dead", name), member: "dead"}, paging)
}

// ReplayDeadLetters delivers dead letters again. It is not sent again after a lost reply.
func (c *Client) ReplayDeadLetters(ctx context.Context, name string, in ReplayInput) (*Subscription, error) {
	target := path("/v1/subscriptions/%s/replay", name)
	return send[Subscription](ctx, c, request{method: "POST", path: target, body: in, once: true})
}
