package lapse

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

const (
	// The test vector of the Standard Webhooks libraries.
	vectorSecret    = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
	vectorID        = "msg_p5jXN8AQM9LWM0D4loKWxJek"
	vectorTime      = 1614265330
	vectorBody      = `{"test": 2432232314}`
	vectorSignature = "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="

	otherSecret = "whsec_AAAAAAAAAAAAAAAAAAAAAA=="
)

func TestTheServersWebhookVerifiesWithEitherSecret(t *testing.T) {
	for _, secret := range []string{vectorSecret, otherSecret} {
		webhook := must(NewWebhook(secret))
		t.Run("", func(t *testing.T) {
			events := make(chan *Event, 10)
			shop := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				events <- must(webhook.ReadEvent(r))
			}))
			t.Cleanup(shop.Close)
			config := fmt.Sprintf("[subscription shop]\nurl = %s\nsecret = %s\nprevious_secret = %s\n", shop.URL, vectorSecret, otherSecret)
			c := serve(t, config).client()
			until(t, "it is subscribed", func() bool { return failure(c.GetSubscription(ctx, "shop")) == nil })
			order := must(c.PlaceOrder(ctx, OrderInput{ID: "订单 100%"}))
			event := receive(t, events)
			equal(t, must(event.Order()), order)
			equal(t, []any{event.Sequence, event.By}, []any{int64(1), ""})
			must(c.AsActor("李雷").CancelOrder(ctx, order.ID, ""))
			equal(t, receive(t, events).By, "李雷")
		})
	}
}

func TestAnyChangeFailsVerification(t *testing.T) {
	type message struct {
		secret, id, timestamp, signature, body string
		age                                    time.Duration
	}
	verify := func(change func(*message)) error {
		m := message{vectorSecret, vectorID, fmt.Sprint(vectorTime), vectorSignature, vectorBody, 5 * time.Minute}
		change(&m)
		webhook := must(NewWebhook(m.secret))
		webhook.now = func() time.Time { return time.Unix(vectorTime, 0).Add(m.age) }
		header := http.Header{"Webhook-Id": {m.id}, "Webhook-Timestamp": {m.timestamp}, "Webhook-Signature": {m.signature}}
		return webhook.Verify(header, []byte(m.body))
	}
	equal(t, verify(func(*message) {}), nil)
	for name, change := range map[string]func(*message){
		"secret":       func(m *message) { m.secret = otherSecret },
		"id":           func(m *message) { m.id += "x" },
		"body":         func(m *message) { m.body += " " },
		"timestamp":    func(m *message) { m.timestamp = fmt.Sprint(vectorTime + 1) },
		"no timestamp": func(m *message) { m.timestamp = "" },
		"no signature": func(m *message) { m.signature = "" },
		"version":      func(m *message) { m.signature = "v2" + m.signature[2:] },
		"too old":      func(m *message) { m.age += time.Second },
		"too new":      func(m *message) { m.age = -m.age - time.Second },
	} {
		if err := verify(change); !errors.Is(err, ErrUnverified) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestBadSecretsAndRequestsAreRefused(t *testing.T) {
	for _, secret := range []string{"", "whsec_AAAA", "whsec_not Base64 but long enough"} {
		equal(t, failure(NewWebhook(secret)) != nil, true)
	}
	read := func(body string) error {
		return failure(must(NewWebhook(vectorSecret)).ReadEvent(httptest.NewRequest("POST", "/", strings.NewReader(body))))
	}
	equal(t, errors.Is(read("{}"), ErrUnverified), true)
	as[*http.MaxBytesError](t, read(strings.Repeat(" ", webhookBodyBytesMax+1)))
}
