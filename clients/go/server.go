package lapse

import "context"

// GetHealth returns nil if the server runs. It makes one attempt.
func (c *Client) GetHealth(ctx context.Context) error {
	_, err := c.withOneAttempt().exchange(ctx, request{method: "GET", path: "/healthz"})
	return err
}

// GetReadiness returns nil if the store works. It makes one attempt.
func (c *Client) GetReadiness(ctx context.Context) error {
	_, err := c.withOneAttempt().exchange(ctx, request{method: "GET", path: "/readyz"})
	return err
}

// GetMetrics reads the metrics, in Prometheus's text format.
func (c *Client) GetMetrics(ctx context.Context) (string, error) {
	text, err := c.exchange(ctx, request{method: "GET", path: "/metrics"})
	return string(text), err
}

// GetOpenAPI reads the server's OpenAPI description.
func (c *Client) GetOpenAPI(ctx context.Context) (Data, error) {
	return c.exchange(ctx, request{method: "GET", path: "/openapi.json"})
}

// CreateCheckpoint freezes the embedded store for a backup, and returns the name of the folder.
func (c *Client) CreateCheckpoint(ctx context.Context) (string, error) {
	reply, err := send[struct{ Name string }](ctx, c, request{method: "POST", path: "/v1/checkpoints"})
	if err != nil {
		return "", err
	}
	return reply.Name, nil
}
