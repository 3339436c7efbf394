package lapse

// This joins the client's tests in a copy that is generated after grow(), in changes.mjs.

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"
)

// scripted returns a client that gets these replies and then loses every reply, and its requests.
func scripted(replies ...string) (*Client, *[]string) {
	var sent []string
	play := network(func(r *http.Request) (*http.Response, error) {
		body := string(must(io.ReadAll(must(r.GetBody()))))
		sent = append(sent, strings.TrimSpace(r.Method+" "+r.URL.RequestURI()+" "+body))
		if len(sent) > len(replies) {
			return nil, io.ErrUnexpectedEOF
		}
		return answer(200, replies[len(sent)-1])(r)
	})
	return must(New("http://127.0.0.1", Options{Transport: play})), &sent
}

func TestGrownFields(t *testing.T) {
	c, sent := scripted(`{"state": "gift_wrapped", "ribbon": {"line_1": "Ann"}, "ribbon_fee": 0,
		"wrapping": "red-silk", "items": [{"sku": "tea", "quantity": 2, "grams": 7}]}`, `{}`)
	order := must(c.PlaceOrder(ctx, OrderInput{RibbonFee: Ptr[int64](0), Wrapping: OrderWrappingRedSilk}))
	equal(t, order.State, OrderGiftWrapped)
	equal(t, []any{order.Ribbon.Line1, *order.RibbonFee}, []any{"Ann", int64(0)})

	must(c.PlaceOrder(ctx, OrderInput{Items: order.Items, Free: true}))
	equal(t, order.Items[0].Grams, 7)
	equal(t, *sent, []string{
		`POST /v1/orders {"ribbon_fee":0,"wrapping":"red-silk"}`,
		`POST /v1/orders {"items":[{"sku":"tea","quantity":2}],"amount":0}`,
	})
}

func TestGrownWrite(t *testing.T) {
	c, sent := scripted(`{"state": "open"}`, `{"responses": [{"status": 201, "body": {"id": "h"}}]}`)
	in := PackHamperInput{Lines: one("tea"), Keep: Duration(time.Second)}
	equal(t, must(c.PackHamper(ctx, "a/b", in)).State, HamperOpen)
	equal(t, (*sent)[0], `POST /v1/orders/a%2Fb/hampers {"lines":[{"sku":"tea","quantity":1}],"keep":"1000ms"}`)

	var b Batch
	result := b.PackHamper("a", in)
	check(c.Batch(ctx, &b))
	equal(t, must(result.Get()).ID, "h")

	// It has no id, so it is not sent again after a lost reply.
	as[*UnavailableError](t, failure(c.PackHamper(ctx, "a", in)))
	equal(t, len(*sent), 3)
}

func TestGrownList(t *testing.T) {
	c, sent := scripted(`{"hampers": [{"id": "h1"}], "next": "n"}`, `{"hampers": [{"id": "h2"}], "next": null}`)
	filter := HamperFilter{State: HamperPacked, MinGrams: Ptr[int64](0), SKUs: []string{"a", "b"}}
	equal(t, all(c.ListHampers(ctx, filter)), []Hamper{{ID: "h1"}, {ID: "h2"}})
	equal(t, (*sent)[1], "GET /v1/hampers?after=n&min_grams=0&skus=a%2Cb&state=packed")
}

func TestGrownEvent(t *testing.T) {
	equal(t, must(Event{Type: EventHamperPacked, Data: Data(`{"id": "h"}`)}.Hamper()).ID, "h")
}
