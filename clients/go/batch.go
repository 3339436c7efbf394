package lapse

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"
)

var errNotSent = errors.New("lapse: the batch has not been sent")

// A Batch gathers up to 1,000 calls for [Client.Batch]. They apply in order, and each succeeds or
// fails by itself. The zero value is an empty batch.
type Batch struct {
	calls []batchCall
	once  bool
}

type batchCall struct {
	Method string `json:"method"`
	Path   string `json:"path"`
	Body   any    `json:"body,omitempty"`

	settle func(reply []byte, err error)
}

// A Result is the outcome of one call, once its batch has been sent.
type Result[T any] struct {
	reply []byte
	err   error
}

// Get returns what the call would have returned by itself.
func (r *Result[T]) Get() (*T, error) {
	if r.err != nil {
		return nil, r.err
	}
	return decode[T](r.reply)
}

func enqueue[T any](b *Batch, r request) *Result[T] {
	result := &Result[T]{err: errNotSent}
	settle := func(reply []byte, err error) { *result = Result[T]{reply, err} }
	b.calls = append(b.calls, batchCall{r.method, r.target(), r.body, settle})
	b.once = b.once || r.once
	return result
}

// CancelOrder adds a [Client.CancelOrder].
func (b *Batch) CancelOrder(id, reason string) *Result[Order] {
	return b.CancelOrderWith(id, CancelInput{Reason: reason})
}

// ExtendOrder adds a [Client.ExtendOrder].
func (b *Batch) ExtendOrder(id string, expiresAt time.Time) *Result[Order] {
	return b.ExtendOrderWith(id, ExtendInput{ExpiresAt: expiresAt})
}

// Call adds any other call, by its escaped path. Unless it is a GET, the batch is then not sent
// again after a lost reply.
func (b *Batch) Call(method, path string, body any) *Result[Data] {
	return enqueue[Data](b, request{method: method, path: path, body: body, once: method != http.MethodGet})
}

// Batch sends a batch and fills in its results. The error is for the batch as a whole, and each
// result then has it too. After a lost reply, the batch is sent again only if all its calls would be.
func (c *Client) Batch(ctx context.Context, b *Batch) error {
	responses, err := c.sendBatch(ctx, b)
	for i, call := range b.calls {
		if err != nil {
			call.settle(nil, err)
		} else {
			call.settle(responses[i].Body, errorOf(responses[i].Status, responses[i].Body, 0))
		}
	}
	return err
}

type batchResponse struct {
	Status int
	Body   json.RawMessage
}

func (c *Client) sendBatch(ctx context.Context, b *Batch) ([]batchResponse, error) {
	if len(b.calls) == 0 {
		return nil, nil
	}
	reply, err := send[struct{ Responses []batchResponse }](ctx, c,
		request{method: "POST", path: "/v1/batch", body: map[string]any{"requests": b.calls}, once: b.once})
	if err != nil {
		return nil, err
	}
	if len(reply.Responses) != len(b.calls) {
		return nil, fmt.Errorf("lapse: %d responses to a batch of %d", len(reply.Responses), len(b.calls))
	}
	return reply.Responses, nil
}
