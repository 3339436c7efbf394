package lapse

import (
	"context"
	"time"
)

// A Delivery is an event on lease.
type Delivery struct {
	Receipt string `json:"receipt"` // Good for this lease only.
	Attempt int    `json:"attempt"` // 1 the first time.
	Event   Event  `json:"event"`
}

// PullInput leases events.
type PullInput struct {
	Limit int      `json:"limit,omitempty"` // 100 by default; at most 1,000.
	Wait  Duration `json:"wait,omitempty"`  // How long to wait for an event; at most 5m.
	Lease Duration `json:"lease,omitempty"` // 30s by default; at most 12h.
}

// NackInput gives events back as failed.
type NackInput struct {
	Receipts []string  `json:"receipts"`
	Delay    *Duration `json:"delay,omitempty"` // Before the next attempt, in place of the backoff.
	Error    string    `json:"error,omitempty"` // At most 1,024 bytes.
}

// LeaseInput keeps events for longer.
type LeaseInput struct {
	Receipts []string `json:"receipts"`
	Lease    Duration `json:"lease,omitempty"` // From now: 30s by default.
}

// PullEvents leases events, or none if the wait runs out. [Worker] is the loop around it.
func (c *Client) PullEvents(ctx context.Context, subscription string, in PullInput) ([]Delivery, error) {
	target := path("/v1/subscriptions/%s/pull", subscription)
	reply, err := send[struct{ Deliveries []Delivery }](ctx, c,
		request{method: "POST", path: target, body: in, wait: time.Duration(in.Wait)})
	if err != nil {
		return nil, err
	}
	return reply.Deliveries, nil
}

// AckEvents confirms events. It returns the receipts whose lease had ended, which changed nothing.
// After a lost reply, those include the ones that the first attempt confirmed.
func (c *Client) AckEvents(ctx context.Context, subscription string, receipts ...string) (stale []string, err error) {
	body := map[string][]string{"receipts": append([]string{}, receipts...)} // Nil would be null.
	return c.sendReceipts(ctx, path("/v1/subscriptions/%s/ack", subscription), body)
}

// NackEvents gives events back as failed, and returns the stale receipts.
func (c *Client) NackEvents(ctx context.Context, subscription string, in NackInput) (stale []string, err error) {
	return c.sendReceipts(ctx, path("/v1/subscriptions/%s/nack", subscription), in)
}

// ExtendLeases keeps events for longer, and returns the stale receipts.
func (c *Client) ExtendLeases(ctx context.Context, subscription string, in LeaseInput) (stale []string, err error) {
	return c.sendReceipts(ctx, path("/v1/subscriptions/%s/extend", subscription), in)
}

func (c *Client) sendReceipts(ctx context.Context, target string, body any) ([]string, error) {
	reply, err := send[struct{ Stale []string }](ctx, c, request{method: "POST", path: target, body: body})
	if err != nil {
		return nil, err
	}
	return reply.Stale, nil
}
