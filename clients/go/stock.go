package lapse

import "context"

// Stock is the figures of one SKU. OnHand is Available + Held + Allotted.
type Stock struct {
	SKU       string `json:"sku"`
	Name      string `json:"name"`
	Price     *int64 `json:"price"` // In minor units, as all money is.
	OnHand    int64  `json:"on_hand"`
	Available int64  `json:"available"` // Free for an order outside a sale.
	Held      int64  `json:"held"`      // By unpaid orders.
	Allotted  int64  `json:"allotted"`  // Set aside by sales, and held by nobody.
	Sold      int64  `json:"sold"`      // It never falls.
}

// A StockChange is the stock after an edit, with the adjustment if one caused it.
type StockChange struct {
	Stock
	Adjustment *Adjustment `json:"adjustment"`
}

// StockInput sets a SKU's stock. Nil fields are kept as they are.
type StockInput struct {
	OnHand *int64  `json:"on_hand,omitempty"`
	Name   *string `json:"name,omitempty"`
	Price  *int64  `json:"price,omitempty"`

	// ExpectedOnHand refuses the call with [ErrStockChanged] unless it is the count now.
	ExpectedOnHand *int64 `json:"expected_on_hand,omitempty"`
	// AsOfSold is the Sold figure when OnHand was counted. What has sold since is subtracted.
	AsOfSold *int64 `json:"as_of_sold,omitempty"`
}

// An Adjustment adds or removes units, once per ID.
type Adjustment struct {
	ID     string `json:"id"`
	Delta  int64  `json:"delta"`
	Reason string `json:"reason,omitempty"`
}

// PutStock creates or edits a SKU. One that sets OnHand without AsOfSold is not sent again after a
// lost reply, since it would bring back what was sold in between.
func (c *Client) PutStock(ctx context.Context, sku string, in StockInput) (*Stock, error) {
	return send[Stock](ctx, c, putStock(sku, in))
}

func putStock(sku string, in StockInput) request {
	overwrites := in.OnHand != nil && in.AsOfSold == nil
	return request{method: "PUT", path: path("/v1/stock/%s", sku), body: in, once: overwrites}
}

// AdjustStock adds or removes units.
func (c *Client) AdjustStock(ctx context.Context, sku string, in Adjustment) (*Stock, error) {
	return send[Stock](ctx, c, adjustStock(sku, in))
}

func adjustStock(sku string, in Adjustment) request {
	return request{method: "POST", path: path("/v1/stock/%s/adjustments", sku), body: in}
}

// GetStock reads a SKU's figures.
func (c *Client) GetStock(ctx context.Context, sku string) (*Stock, error) {
	return send[Stock](ctx, c, request{method: "GET", path: path("/v1/stock/%s", sku)})
}

// ListStock lists stock in the order of the SKUs.
func (c *Client) ListStock(ctx context.Context, paging Paging) (*Page[Stock], error) {
	return list[Stock](ctx, c, listing{path: "/v1/stock", member: "stock"}, paging)
}
