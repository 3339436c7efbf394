package lapse

// These are the short forms of generated calls.

import (
	"context"
	"time"
)

// AwaitOrder reads an order as soon as its state changes, or as it is when the wait runs out.
func (c *Client) AwaitOrder(ctx context.Context, id string, w WaitOptions) (*Order, error) {
	return c.GetOrderWith(ctx, id, w)
}

// CancelOrder returns an order's stock. The reason may be empty. An order with an open trade is
// [OrderClosing] until its provider has closed the trade.
func (c *Client) CancelOrder(ctx context.Context, id, reason string) (*Order, error) {
	return c.CancelOrderWith(ctx, id, CancelInput{Reason: reason})
}

// ExtendOrder moves the deadline later. An earlier time changes nothing.
func (c *Client) ExtendOrder(ctx context.Context, id string, expiresAt time.Time) (*Order, error) {
	return c.ExtendOrderWith(ctx, id, ExtendInput{ExpiresAt: expiresAt})
}

// ListStock lists stock in the order of the SKUs.
func (c *Client) ListStock(ctx context.Context, paging Paging) (*Page[Stock], error) {
	return c.ListStockWith(ctx, StockFilter{Paging: paging})
}

// ListSubscriptions lists subscriptions by name.
func (c *Client) ListSubscriptions(ctx context.Context, paging Paging) (*Page[Subscription], error) {
	return c.ListSubscriptionsWith(ctx, SubscriptionFilter{Paging: paging})
}

// ListDeadLetters lists a subscription's dead letters, oldest first.
func (c *Client) ListDeadLetters(ctx context.Context, name string, paging Paging) (*Page[DeadLetter], error) {
	return c.ListDeadLettersWith(ctx, name, DeadLetterFilter{Paging: paging})
}

// RewindSubscription makes sequence the next event to deliver. It is not sent again after a lost
// reply.
func (c *Client) RewindSubscription(ctx context.Context, name string, sequence int64) (*Subscription, error) {
	return c.RewindSubscriptionWith(ctx, name, RewindInput{Sequence: sequence})
}

// PullEvents leases events, or none if the wait runs out. [Worker] is the loop around it.
func (c *Client) PullEvents(ctx context.Context, subscription string, in PullInput) ([]Delivery, error) {
	reply, err := c.PullEventsWith(ctx, subscription, in)
	if err != nil {
		return nil, err
	}
	return reply.Deliveries, nil
}

// AckEvents confirms events. It returns the receipts whose lease had ended, which changed nothing.
// After a lost reply, those include the ones that the first attempt confirmed.
func (c *Client) AckEvents(ctx context.Context, subscription string, receipts ...string) (stale []string, err error) {
	in := AckInput{Receipts: append([]string{}, receipts...)} // Nil would be null.
	return staleOf(c.AckEventsWith(ctx, subscription, in))
}

// NackEvents gives events back as failed, and returns the stale receipts.
func (c *Client) NackEvents(ctx context.Context, subscription string, in NackInput) (stale []string, err error) {
	return staleOf(c.NackEventsWith(ctx, subscription, in))
}

// ExtendLeases keeps events for longer, and returns the stale receipts.
func (c *Client) ExtendLeases(ctx context.Context, subscription string, in LeaseInput) (stale []string, err error) {
	return staleOf(c.ExtendLeasesWith(ctx, subscription, in))
}

func staleOf(reply *StaleReceipts, err error) ([]string, error) {
	if err != nil {
		return nil, err
	}
	return reply.Stale, nil
}
