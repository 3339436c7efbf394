package lapse

import (
	"context"
	"time"
)

// A RefundState is where a refund stands.
type RefundState string

// The states of a refund.
const (
	RefundDue        RefundState = "due"        // The shop must return the money, and resolve it.
	RefundProcessing RefundState = "processing" // A provider is returning the money.
	RefundSucceeded  RefundState = "succeeded"
	RefundFailed     RefundState = "failed"
)

// A RefundReason says why money goes back.
type RefundReason string

// The reasons for a refund.
const (
	ReasonRequested      RefundReason = "requested"
	ReasonLate           RefundReason = "late"
	ReasonAmountMismatch RefundReason = "amount_mismatch"
	ReasonSecondPayment  RefundReason = "second_payment"
	ReasonUnknownTrade   RefundReason = "unknown_trade"
)

// A Refund is money on its way back to a buyer.
type Refund struct {
	ID            string       `json:"id"`
	Order         string       `json:"order"`    // Empty for money whose trade is unknown.
	Provider      string       `json:"provider"` // Empty if the shop returns the money itself.
	TransactionID string       `json:"transaction_id"`
	Amount        *int64       `json:"amount"` // Nil if neither the order nor the payment named one.
	Currency      string       `json:"currency"`
	Reason        RefundReason `json:"reason"`
	State         RefundState  `json:"state"`
	Error         string       `json:"error"`
	Note          string       `json:"note"`
	Restock       []Line       `json:"restock"`
	CreatedAt     time.Time    `json:"created_at"`
	ResolvedAt    *time.Time   `json:"resolved_at"`
}

// RefundInput refunds a paid order, once per ID.
type RefundInput struct {
	ID      string `json:"id"`
	Amount  int64  `json:"amount"` // Zero only restocks.
	Restock []Line `json:"restock,omitempty"`
}

// ResolveInput says how a refund ended.
type ResolveInput struct {
	Outcome RefundState `json:"outcome"` // RefundSucceeded or RefundFailed.
	Note    string      `json:"note,omitempty"`
}

// A RefundFilter selects refunds.
type RefundFilter struct {
	Paging
	State RefundState
	Order string
}

// RefundOrder refunds a paid order, by no more than was paid or bought.
func (c *Client) RefundOrder(ctx context.Context, id string, in RefundInput) (*Order, error) {
	return send[Order](ctx, c, refundOrder(id, in))
}

func refundOrder(id string, in RefundInput) request {
	return request{method: "POST", path: path("/v1/orders/%s/refunds", id), body: in}
}

// GetRefund reads a refund.
func (c *Client) GetRefund(ctx context.Context, id string) (*Refund, error) {
	return send[Refund](ctx, c, request{method: "GET", path: path("/v1/refunds/%s", id)})
}

// ListRefunds lists refunds, newest first.
func (c *Client) ListRefunds(ctx context.Context, f RefundFilter) (*Page[Refund], error) {
	filter := query{"state": f.State, "order": f.Order}
	return list[Refund](ctx, c, listing{path: "/v1/refunds", member: "refunds", filter: filter}, f.Paging)
}

// ResolveRefund records how a refund ended. A failed one can still succeed later.
func (c *Client) ResolveRefund(ctx context.Context, id string, in ResolveInput) (*Refund, error) {
	return send[Refund](ctx, c, request{method: "POST", path: path("/v1/refunds/%s/resolve", id), body: in})
}
