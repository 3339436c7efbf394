package lapse

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// patience is how long anything may take before it counts as a hang. It says nothing about speed.
const patience = time.Minute

var ctx = context.Background()

// A server is the real binary, run for one test.
type server struct {
	t       *testing.T
	folder  string
	process *exec.Cmd
	host    atomic.Value // It changes with each start.
}

func serve(t *testing.T, config string) *server {
	t.Parallel()
	s := &server{t: t, folder: t.TempDir()}
	check(os.WriteFile(filepath.Join(s.folder, "lapse.ini"), []byte(config), 0o600))
	s.start()
	t.Cleanup(s.kill)
	return s
}

func (s *server) start() {
	binary := os.Getenv("LAPSE_BIN")
	if binary == "" {
		binary = "../../build/lapse"
	}
	s.process = exec.Command(must(filepath.Abs(binary)),
		"serve", "--sandbox", "--listen", "127.0.0.1:0", "--store", "store", "--config", "lapse.ini")
	s.process.Dir, s.process.Env = s.folder, []string{}
	s.process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // A panic skips other tests' cleanups.
	log := bufio.NewReader(must(s.process.StderrPipe()))
	if err := s.process.Start(); err != nil {
		s.t.Fatalf("%v; set LAPSE_BIN", err)
	}
	for seen := ""; ; {
		line, err := log.ReadString('\n')
		if seen += line; err != nil {
			s.t.Fatalf("lapse did not start:\n%s", seen)
		}
		if match := regexp.MustCompile(`listening on http://([\d.:]+)`).FindStringSubmatch(line); match != nil {
			s.host.Store(match[1])
			go io.Copy(io.Discard, log)
			return
		}
	}
}

func (s *server) kill() {
	s.process.Process.Kill()
	s.process.Wait()
}

func (s *server) url() string { return "http://" + s.host.Load().(string) }

// RoundTrip takes a request to wherever the server listens now.
func (s *server) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.URL.Host, r.Host = s.host.Load().(string), ""
	return http.DefaultTransport.RoundTrip(r)
}

func (s *server) client() *Client { return must(New(s.url(), Options{})) }

// through returns a client whose requests go to the network that a test plays.
func (s *server) through(n network) *Client {
	return must(New(s.url(), Options{Transport: n, Attempts: 3}))
}

type network func(*http.Request) (*http.Response, error)

func (n network) RoundTrip(r *http.Request) (*http.Response, error) { return n(r) }

// faulty returns a client whose first requests meet these faults, and a count of all its requests.
func (s *server) faulty(faults ...network) (*Client, *int) {
	sent := new(int)
	return s.through(func(r *http.Request) (*http.Response, error) {
		if *sent++; *sent <= len(faults) {
			return faults[*sent-1](r)
		}
		return s.RoundTrip(r)
	}), sent
}

// loseReply lets the server do the work, and then breaks the connection.
func (s *server) loseReply(r *http.Request) (*http.Response, error) {
	must(s.RoundTrip(r)).Body.Close()
	return nil, io.ErrUnexpectedEOF
}

func answer(status int, body string) network {
	return func(*http.Request) (*http.Response, error) {
		return &http.Response{
			StatusCode: status,
			Header:     http.Header{"Location": {"/healthz"}},
			Body:       io.NopCloser(strings.NewReader(body)),
		}, nil
	}
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func failure[T any](_ T, err error) error { return err }

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func as[T error](t *testing.T, err error) (target T) {
	t.Helper()
	if !errors.As(err, &target) {
		t.Fatalf("got %v, want a %T", err, target)
	}
	return target
}

func refused(t *testing.T, err error, code Code) *Problem {
	t.Helper()
	if !errors.Is(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
	return as[*Problem](t, err)
}

func until(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func receive[T any](t *testing.T, channel <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-channel:
	case <-time.After(patience):
		t.Fatalf("gave up waiting for a %T", value)
	}
	return value
}

func firstEvent(c *Client, eventType EventType) Event {
	return must(c.ListEvents(ctx, EventFilter{Types: []EventType{eventType}, Limit: 1, Wait: patience})).Events[0]
}

func one(sku string) []Line { return []Line{{SKU: sku, Quantity: 1}} }

func onHand(count int64) StockInput { return StockInput{OnHand: &count} }
