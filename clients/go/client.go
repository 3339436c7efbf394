// Package lapse is the client of a lapse server.
//
// Each operation of the server's OpenAPI file is a method of [Client] with the same name. One whose
// name ends in With takes all of the operation's options, and returns its whole reply.
//
// A refusal is a [*Problem], which errors.Is matches against its [Code]. When the server cannot be
// reached, a call is sent again if that is safe, and ends in an [*UnavailableError] if it never gets
// through.
package lapse

import (
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"
)

// Options are a client's settings. The zero value suits a server without keys.
type Options struct {
	Key       string        // The API key.
	Namespace string        // "default" if empty.
	Attempts  int           // How often a call may be sent: 5 if zero.
	Timeout   time.Duration // For each attempt, on top of any wait that it asks for: 30s if zero.

	// Transport carries the requests. Set it for a private CA, a proxy or tracing.
	Transport http.RoundTripper
}

// A Client calls one namespace of a server. It is safe for concurrent use.
type Client struct {
	baseURL string
	options Options
	actor   string
	http    *http.Client
}

// New returns a client of the server at baseURL, such as "http://127.0.0.1:7700".
// It does not connect until the first call.
func New(baseURL string, options Options) (*Client, error) {
	// Neither message repeats its input, which may hold a secret.
	if !isBaseURL(baseURL) {
		return nil, errors.New("lapse: the URL must be like http://127.0.0.1:7700, with no user or query")
	}
	if strings.IndexFunc(options.Key+options.Namespace, unicode.IsControl) >= 0 {
		return nil, errors.New("lapse: the key or the namespace has a line break or other control character")
	}
	options.Attempts = positiveOr(options.Attempts, 5)
	options.Timeout = positiveOr(options.Timeout, 30*time.Second)
	if options.Transport == nil {
		options.Transport = &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			MaxIdleConnsPerHost: 256,
			IdleConnTimeout:     30 * time.Second,
		}
	}
	return &Client{
		baseURL: strings.TrimRight(baseURL, "/"),
		options: options,
		http:    &http.Client{Transport: options.Transport, CheckRedirect: stayPut},
	}, nil
}

// InNamespace returns a client of another namespace, which shares c's connections.
func (c *Client) InNamespace(name string) *Client {
	other := *c
	other.options.Namespace = name
	return &other
}

// AsActor returns a client whose calls and batches name the person or job behind them, for the By of
// histories and events. It shares c's connections, so make one for each request. The name is at most
// 128 bytes, and may be empty for nobody.
func (c *Client) AsActor(name string) *Client {
	other := *c
	other.actor = name
	return &other
}

func (c *Client) withOneAttempt() *Client {
	other := *c
	other.options.Attempts = 1
	return &other
}

func isBaseURL(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != "" &&
		u.User == nil && !strings.ContainsAny(text, "?#")
}

// Following a proxy's redirect would turn a write into a GET that seems to succeed.
func stayPut(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

func positiveOr[T int | time.Duration](value, fallback T) T {
	if value > 0 {
		return value
	}
	return fallback
}
