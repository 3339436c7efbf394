package lapse

import (
	"strings"
	"testing"
	"time"
)

var (
	shipping = Charge{Name: "shipping", Amount: 800}
	coupon   = Charge{Name: "coupon", Amount: -2000}
)

// serveShop has ten of tea at 1,200, two of which are in the sale "noon" at 1,000.
func serveShop(t *testing.T) (*server, *Client) {
	s := serve(t, "")
	c := s.client()
	must(c.PutStock(ctx, "tea", StockInput{OnHand: Ptr[int64](10), Price: Ptr[int64](1200), Currency: "EUR"}))
	putNoon(c, 2)
	return s, c
}

func putNoon(c *Client, quantity int64) {
	items := []SaleItemInput{{SKU: "tea", Quantity: quantity, Price: 1000}}
	must(c.PutSale(ctx, "noon", SaleInput{StartsAt: time.Unix(0, 0), EndsAt: tomorrow, Currency: "EUR", Items: items}))
}

func placeCart(c *Client) *Order {
	items := []Line{{SKU: "tea", Quantity: 1, Sale: "noon"}, {SKU: "tea", Quantity: 2}}
	return must(c.PlaceOrder(ctx, OrderInput{ID: "cart", Buyer: "ann", Items: items, Charges: []Charge{shipping, coupon}}))
}

func TestACartHasPricesAndCharges(t *testing.T) {
	_, c := serveShop(t)
	order := placeCart(c)
	equal(t, []any{*order.Amount, order.Currency}, []any{int64(2200), "EUR"})
	equal(t, order.Charges, []Charge{shipping, coupon})
	equal(t, order.Items, []Line{
		{SKU: "tea", Quantity: 1, Price: Ptr[int64](1000), Sale: "noon"}, {SKU: "tea", Quantity: 2, Price: Ptr[int64](1200)},
	})
	inYen := OrderInput{Items: one("tea"), Currency: "JPY"}
	equal(t, refused(t, failure(c.PlaceOrder(ctx, inYen)), ErrCurrencyMismatch).SKU, "tea")

	must(c.PayOrder(ctx, "cart", PaymentInput{TransactionID: "t"}))
	refund := must(c.RefundOrder(ctx, "cart", RefundInput{ID: "r", Amount: 2200, Restock: order.Items})).Refunds[0]
	equal(t, refund.Restock, order.Items)
	equal(t, must(c.GetSale(ctx, "noon")).Items[0].Available, 2)
}

func TestOnlyFreeSendsAnAmountOfZero(t *testing.T) {
	_, c := serveShop(t)
	equal(t, *must(c.PlaceOrder(ctx, OrderInput{Items: one("tea"), Amount: 0})).Amount, 1200)
	equal(t, *must(c.PlaceOrder(ctx, OrderInput{Items: one("tea"), Amount: 5, Free: true})).Amount, 5)
	var b Batch
	result := b.PlaceOrder(OrderInput{ID: "gift", Items: one("tea"), Free: true})
	check(c.Batch(ctx, &b))
	gift := must(result.Get())
	equal(t, []any{gift.State, *gift.Amount}, []any{OrderPaid, int64(0)})
	equal(t, must(c.RefundOrder(ctx, "gift", RefundInput{ID: "r", Restock: gift.Items})).Refunds[0].TransactionID, "")
}

func TestAnEditTellsAnEmptyListFromNone(t *testing.T) {
	_, c := serveShop(t)
	order := placeCart(c)
	order.Items[1].Quantity = 3
	order = must(c.EditOrder(ctx, "cart", EditInput{ExpectedVersion: order.Version, Items: order.Items, Reason: "one more"}))
	equal(t, order.Charges, []Charge{shipping, coupon})
	step := order.History[1]
	equal(t, []int64{step.Version, step.PreviousAmount, *step.Amount}, []int64{2, 2200, 3400})
	equal(t, []any{step.Reason, step.Changed}, []any{"one more", []TransitionChanged{TransitionChangedItems, TransitionChangedAmount}})
	equal(t, must(firstEvent(c, EventOrderChanged).Order()), order)

	stale := EditInput{ExpectedVersion: 1, Charges: order.Charges}
	equal(t, refused(t, failure(c.EditOrder(ctx, "cart", stale)), ErrOrderChanged).Version, 2)
	emptied := EditInput{ExpectedVersion: 2, Items: []Line{}, Charges: order.Charges}
	equal(t, refused(t, failure(c.EditOrder(ctx, "cart", emptied)), ErrInvalidRequest).Field, "items")
	order = must(c.EditOrder(ctx, "cart", EditInput{ExpectedVersion: 2, Charges: []Charge{}}))
	equal(t, []any{*order.Amount, order.Charges}, []any{int64(4600), []Charge{}})
	equal(t, must(c.EditOrder(ctx, "cart", EditInput{ExpectedVersion: 3, Amount: Ptr[int64](0)})).State, OrderPaid)
}

func TestPartsAddUpAndGoBackIfTheOrderLapses(t *testing.T) {
	_, c := serveShop(t)
	placeCart(c)
	paidAt := time.Now().Truncate(time.Millisecond).UTC()
	order := must(c.PayOrder(ctx, "cart", PaymentInput{TransactionID: "card", Amount: 300, Part: true, Currency: "EUR", PaidAt: &paidAt}))
	equal(t, []any{order.State, *order.AmountPaid, *order.Payments[0].PaidAt}, []any{OrderPending, int64(300), paidAt})
	equal(t, must(firstEvent(c, EventOrderPartPaid).Order()), order)
	refused(t, failure(c.EditOrder(ctx, "cart", EditInput{ExpectedVersion: 1, Amount: Ptr[int64](299)})), ErrBelowPaid)

	refund := must(c.CancelOrder(ctx, "cart", "")).Refunds[0]
	equal(t, []any{refund.Reason, *refund.Amount, refund.TransactionID}, []any{ReasonLapsed, int64(300), "card"})
}

func TestOneChargePaysSeveralOrders(t *testing.T) {
	_, c := serveShop(t)
	placeCart(c)
	must(c.PlaceOrder(ctx, OrderInput{ID: "gone", Items: one("tea")}))
	must(c.CancelOrder(ctx, "gone", ""))
	charge := CombinedPaymentInput{TransactionID: "t", Amount: 1, Orders: []string{"cart", "gone"}}
	refused(t, failure(c.PayOrders(ctx, charge)), ErrAmountMismatch)
	charge.Amount = 3400
	orders := must(c.PayOrders(ctx, charge)).Orders
	equal(t, []any{orders[0].State, *orders[1].Refunds[0].Amount}, []any{OrderPaid, int64(1200)})

	receipts := all(c.ListPayments(ctx, PaymentFilter{Paging: Paging{Limit: 1}, From: orders[0].CreatedAt, To: tomorrow}))
	equal(t, []string{receipts[0].Refund, receipts[1].Order}, []string{orders[1].Refunds[0].ID, "cart"})
	equal(t, len(all(c.ListPayments(ctx, PaymentFilter{Provider: "sandbox"}))), 0)
	equal(t, len(all(c.ListOrders(ctx, OrderFilter{From: orders[0].CreatedAt, To: tomorrow}))), 2)
	equal(t, len(all(c.ListOrders(ctx, OrderFilter{From: tomorrow}))), 0)
}

func TestGoodsWithoutACountReadAsZero(t *testing.T) {
	c := serve(t, "").client()
	must(c.PutStock(ctx, "ebook", StockInput{Tracked: Ptr(false)}))
	must(c.PlaceOrder(ctx, OrderInput{ID: "a", Items: one("ebook")}))
	equal(t, *must(c.GetStock(ctx, "ebook")), Stock{SKU: "ebook", Held: 1})
	equal(t, refused(t, failure(c.DeleteStock(ctx, "ebook")), ErrInUse).Held, 1)
	must(c.CancelOrder(ctx, "a", ""))
	must(c.DeleteStock(ctx, "ebook"))
	refused(t, failure(c.GetStock(ctx, "ebook")), ErrNotFound)
	events := must(c.ListEvents(ctx, EventFilter{})).Events
	equal(t, *must(events[len(events)-1].Stock()), StockChange{Stock: Stock{SKU: "ebook"}, Deleted: true})
}

func TestEditsChargesAndDeletionsOutlastALostReply(t *testing.T) {
	s, direct := serveShop(t)
	placeCart(direct)
	must(direct.PutStock(ctx, "cup", onHand(1)))
	c, sent := s.faulty(s.loseReply, s.RoundTrip, s.loseReply, s.RoundTrip, s.loseReply)
	equal(t, must(c.EditOrder(ctx, "cart", EditInput{ExpectedVersion: 1, Charges: []Charge{}})).Version, 2)
	charge := CombinedPaymentInput{TransactionID: "t", Amount: 3400, Orders: []string{"cart"}}
	equal(t, len(must(c.PayOrders(ctx, charge)).Orders[0].Payments), 1)
	equal(t, must(c.DeleteStock(ctx, "cup")).SKU, "cup")
	equal(t, *sent, 6)
}

func TestASalesEventsCarryIt(t *testing.T) {
	_, c := serveShop(t)
	must(c.AsActor("ann").PauseSale(ctx, "noon"))
	must(c.ResumeSale(ctx, "noon"))
	putNoon(c, 3)
	paused := firstEvent(c, EventSalePaused)
	equal(t, []any{paused.By, must(paused.Sale()).State}, []any{"ann", SalePaused})
	equal(t, must(firstEvent(c, EventSaleResumed).Sale()).State, SaleLive)
	equal(t, must(firstEvent(c, EventSaleChanged).Sale()).Items[0].Quantity, 3)
}

func TestAnActorIsRecordedAsItIsSpelt(t *testing.T) {
	key, name := strings.Repeat("k", 32), " 李雷 a+b/50%25 "
	s := serve(t, "[key desk]\nrole = admin\nonly = orders, refunds\nsecret = "+key+"\n")
	c := must(New(s.url(), Options{Key: key}))
	agent := c.AsActor(name).InNamespace("default")
	equal(t, must(c.GetIdentity(ctx)).Only, []IdentityOnly{IdentityOnlyOrders, IdentityOnlyRefunds})

	must(c.PlaceOrder(ctx, OrderInput{ID: "a", Amount: 5}))
	step := must(agent.ExtendOrderWith(ctx, "a", ExtendInput{ExpiresAt: tomorrow, Reason: "asked"})).History[1]
	equal(t, []any{step.By, step.Reason, step.ExpiresAt}, []any{"desk/" + name, "asked", tomorrow.UTC()})
	equal(t, must(agent.AsActor("").PayOrder(ctx, "a", PaymentInput{TransactionID: "t"})).History[2].By, "desk")
	var b Batch
	b.RefundOrder("a", RefundInput{ID: "r", Amount: 5, Note: "broken"})
	check(agent.Batch(ctx, &b))
	steps := must(c.ResolveRefund(ctx, "r", ResolveInput{Outcome: RefundFailed})).History
	equal(t, []any{steps[0].By, steps[0].Note, steps[1].By, steps[1].State}, []any{"desk/" + name, "broken", "desk", RefundFailed})

	for _, bad := range []string{"a\nb", strings.Repeat("李", 43), "\xff"} {
		equal(t, refused(t, failure(c.AsActor(bad).PlaceOrder(ctx, OrderInput{})), ErrInvalidRequest).Field, "Lapse-Actor")
	}
}
