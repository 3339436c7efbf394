package lapse

import (
	"context"
	"time"
)

// A SaleState is where a sale stands.
type SaleState string

// The states of a sale.
const (
	SaleUpcoming SaleState = "upcoming"
	SaleLive     SaleState = "live"
	SalePaused   SaleState = "paused"
	SaleEnded    SaleState = "ended"
)

// A Sale sells a fixed quantity to a crowd.
type Sale struct {
	ID              string     `json:"id"`
	Name            string     `json:"name"`
	State           SaleState  `json:"state"`
	Now             time.Time  `json:"now"` // The server's time, for a countdown.
	StartsAt        time.Time  `json:"starts_at"`
	EndsAt          time.Time  `json:"ends_at"`
	EndedAt         *time.Time `json:"ended_at"`
	ExpiresIn       Duration   `json:"expires_in"`
	LimitPerBuyer   int64      `json:"limit_per_buyer"`
	MaxOpenPerBuyer int64      `json:"max_open_per_buyer"` // Zero if it has no bound of its own.
	QueueLimit      int64      `json:"queue_limit"`
	Topic           string     `json:"topic"`
	Data            Data       `json:"data"`
	Items           []SaleItem `json:"items"`
}

// A SaleItem is the figures of one SKU in a sale.
type SaleItem struct {
	SKU           string `json:"sku"`
	Quantity      int64  `json:"quantity"`
	Price         int64  `json:"price"`
	LimitPerBuyer int64  `json:"limit_per_buyer"`
	Available     int64  `json:"available"`
	Held          int64  `json:"held"`
	Sold          int64  `json:"sold"`
	Queued        int64  `json:"queued"` // Units that queued orders wait for.
	Data          Data   `json:"data"`
}

// SaleInput creates or replaces a sale.
type SaleInput struct {
	StartsAt        time.Time       `json:"starts_at"`
	EndsAt          time.Time       `json:"ends_at"` // Exclusive.
	Items           []SaleItemInput `json:"items"`
	Name            string          `json:"name,omitempty"`
	ExpiresIn       Duration        `json:"expires_in,omitempty"`         // How long a buyer has to pay.
	LimitPerBuyer   int64           `json:"limit_per_buyer,omitempty"`    // Of each item: 1 by default.
	MaxOpenPerBuyer int64           `json:"max_open_per_buyer,omitempty"` // Unpaid orders.
	QueueLimit      *int64          `json:"queue_limit,omitempty"`        // 10,000 by default.
	Topic           string          `json:"topic,omitempty"`
	Data            any             `json:"data,omitempty"`
}

// SaleItemInput offers one SKU in a sale.
type SaleItemInput struct {
	SKU           string `json:"sku"`
	Quantity      int64  `json:"quantity"` // The total over the life of the sale.
	Price         int64  `json:"price"`
	LimitPerBuyer int64  `json:"limit_per_buyer,omitempty"` // The sale's by default.
	Data          any    `json:"data,omitempty"`
}

// A SaleFilter selects sales.
type SaleFilter struct {
	Paging
	State    SaleState
	From, To time.Time // Only those that overlap this span.
}

// A BuyerFilter pages through a buyer's orders. Its wait follows the newest.
type BuyerFilter struct {
	Paging
	WaitOptions
}

// PutSale creates or replaces a sale, and sets its quantities aside.
func (c *Client) PutSale(ctx context.Context, id string, in SaleInput) (*Sale, error) {
	return send[Sale](ctx, c, request{method: "PUT", path: path("/v1/sales/%s", id), body: in})
}

// GetSale reads a sale.
func (c *Client) GetSale(ctx context.Context, id string) (*Sale, error) {
	return send[Sale](ctx, c, request{method: "GET", path: path("/v1/sales/%s", id)})
}

// ListSales lists sales, earliest first.
func (c *Client) ListSales(ctx context.Context, f SaleFilter) (*Page[Sale], error) {
	filter := query{"state": f.State, "from": f.From, "to": f.To}
	return list[Sale](ctx, c, listing{path: "/v1/sales", member: "sales", filter: filter}, f.Paging)
}

// ListBuyerOrders lists a buyer's orders in a sale, newest first.
func (c *Client) ListBuyerOrders(ctx context.Context, sale, buyer string, f BuyerFilter) (*Page[Order], error) {
	target := path("/v1/sales/%s/buyers/%s", sale, buyer)
	return list[Order](ctx, c, listing{path: target, member: "orders", wait: f.WaitOptions}, f.Paging)
}

// PauseSale refuses buyers and stops the queue. Holds can still be paid, and still lapse.
func (c *Client) PauseSale(ctx context.Context, id string) (*Sale, error) {
	return send[Sale](ctx, c, request{method: "POST", path: path("/v1/sales/%s/pause", id)})
}

// ResumeSale undoes PauseSale.
func (c *Client) ResumeSale(ctx context.Context, id string) (*Sale, error) {
	return send[Sale](ctx, c, request{method: "POST", path: path("/v1/sales/%s/resume", id)})
}

// EndSale ends a sale now. Unsold units return to their SKUs, and queued orders fail.
func (c *Client) EndSale(ctx context.Context, id string) (*Sale, error) {
	return send[Sale](ctx, c, request{method: "POST", path: path("/v1/sales/%s/end", id)})
}
