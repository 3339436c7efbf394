package lapse

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	webhookKeyBytesMin  = 16
	webhookBodyBytesMax = 8 << 20
	webhookAgeMax       = 5 * time.Minute
)

// ErrUnverified marks a webhook request that lapse did not sign, or did not sign just now.
var ErrUnverified = errors.New("lapse: the webhook is not verified")

// A Webhook verifies the requests of a webhook subscription, as Standard Webhooks describes.
type Webhook struct {
	key []byte
	now func() time.Time
}

// NewWebhook takes the subscription's secret. While the server has a previous_secret too, it signs
// with both, so either will do.
func NewWebhook(secret string) (*Webhook, error) {
	key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_"))
	if err != nil || len(key) < webhookKeyBytesMin {
		return nil, errors.New("lapse: a webhook secret is whsec_ and the Base64 of 16 bytes or more")
	}
	return &Webhook{key, time.Now}, nil
}

// ReadEvent reads a request of up to 8 MiB, verifies it and returns its event.
func (w *Webhook) ReadEvent(r *http.Request) (*Event, error) {
	body, err := io.ReadAll(http.MaxBytesReader(nil, r.Body, webhookBodyBytesMax))
	if err != nil {
		return nil, fmt.Errorf("lapse: cannot read the webhook: %w", err)
	}
	if err := w.Verify(r.Header, body); err != nil {
		return nil, err
	}
	return decode[Event](body)
}

// Verify returns nil if body, exactly as it arrived, was signed within five minutes of now.
func (w *Webhook) Verify(header http.Header, body []byte) error {
	timestamp := header.Get("webhook-timestamp")
	seconds, err := strconv.ParseInt(timestamp, 10, 64)
	if err != nil {
		return fmt.Errorf("%w: webhook-timestamp is missing or not a number", ErrUnverified)
	}
	if w.now().Sub(time.Unix(seconds, 0)).Abs() > webhookAgeMax {
		return fmt.Errorf("%w: webhook-timestamp is more than five minutes from now", ErrUnverified)
	}
	mac := hmac.New(sha256.New, w.key)
	fmt.Fprintf(mac, "%s.%s.%s", header.Get("webhook-id"), timestamp, body)
	expected := []byte("v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil)))
	for _, signature := range strings.Fields(header.Get("webhook-signature")) {
		if hmac.Equal([]byte(signature), expected) {
			return nil
		}
	}
	return fmt.Errorf("%w: no signature matches the secret", ErrUnverified)
}
