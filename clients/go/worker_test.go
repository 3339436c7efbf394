package lapse

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// withEvents starts a server whose subscription "w" has count events waiting.
func withEvents(t *testing.T, count int) (*server, *Client) {
	s := serve(t, "")
	c := s.client()
	must(c.PutSubscription(ctx, "w", SubscriptionInput{Backoff: Duration(10 * time.Millisecond)}))
	for i := 0; i < count; i++ {
		must(c.PlaceOrder(ctx, OrderInput{ID: fmt.Sprint(i)}))
	}
	return s, c
}

// work runs a worker on "w". The function that it returns stops it, and waits.
func work(t *testing.T, w Worker) (stop func()) {
	w.Subscription = "w"
	w.Lease = positiveOr(w.Lease, time.Hour)
	if w.OnError == nil {
		w.OnError = func(error) {}
	}
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan error)
	go func() { ended <- w.Run(ctx) }()
	return func() { cancel(); equal(t, receive(t, ended), nil) }
}

func untilDelivered(t *testing.T, c *Client, count int64) {
	t.Helper()
	until(t, "all are confirmed", func() bool { return must(c.GetSubscription(ctx, "w")).Delivered == count })
}

func TestAWorkerLeasesOnlyWhatItCanStart(t *testing.T) {
	_, c := withEvents(t, 20)
	started, proceed := make(chan bool, 20), make(chan bool)
	defer work(t, Worker{Client: c, Concurrency: 3, Handle: func(context.Context, Delivery) error {
		started <- true
		<-proceed
		return nil
	}})()
	for i := 0; i < 3; i++ {
		receive(t, started)
	}
	others := must(c.PullEvents(ctx, "w", PullInput{}))
	equal(t, len(others), 17)
	for _, d := range others {
		must(c.NackEvents(ctx, "w", NackInput{Receipts: []string{d.Receipt}}))
	}
	close(proceed)
	untilDelivered(t, c, 20)
	equal(t, len(started), 17)
}

func TestAFailureOrAPanicBringsTheEventAgain(t *testing.T) {
	_, c := withEvents(t, 1)
	lastErrors := make(chan string, 3)
	defer work(t, Worker{Client: c, Handle: func(_ context.Context, d Delivery) error {
		lastErrors <- must(c.GetSubscription(ctx, "w")).LastError
		switch d.Attempt {
		case 1:
			return errors.New("\x00\xff!" + strings.Repeat("错", 1000))
		case 2:
			panic("oh")
		}
		return nil
	}})()
	untilDelivered(t, c, 1)
	equal(t, <-lastErrors, "")
	equal(t, <-lastErrors, "!"+strings.Repeat("错", 340))
	equal(t, strings.HasPrefix(<-lastErrors, "panic: oh"), true)
}

func TestASlowHandlerKeepsItsLease(t *testing.T) {
	_, c := withEvents(t, 1)
	const lease = 600 * time.Millisecond
	// On a machine too busy to extend in time, the event comes again for another try.
	defer work(t, Worker{Client: c, Lease: lease, Handle: func(ctx context.Context, _ Delivery) error {
		sleep(ctx, 2*lease)
		return ctx.Err()
	}})()
	untilDelivered(t, c, 1)
}

func TestALostLeaseEndsTheHandlersContext(t *testing.T) {
	_, c := withEvents(t, 1)
	var calls atomic.Int32
	defer work(t, Worker{Client: c, Lease: time.Second, Handle: func(handling context.Context, _ Delivery) error {
		if calls.Add(1) == 1 {
			must(c.RewindSubscription(ctx, "w", 1))
			<-handling.Done()
		}
		return nil
	}})()
	untilDelivered(t, c, 1)
	equal(t, calls.Load() > 1, true)
}

func TestAStopLetsTheHandlerFinishAndTakesNoMore(t *testing.T) {
	_, c := withEvents(t, 2)
	running, stop := context.WithCancel(ctx)
	worker := Worker{Client: c, Subscription: "w", Lease: time.Hour, Grace: time.Hour}
	worker.Handle = func(ctx context.Context, _ Delivery) error {
		stop()
		sleep(ctx, 100*time.Millisecond)
		return ctx.Err()
	}
	check(worker.Run(running))
	equal(t, must(c.GetSubscription(ctx, "w")).Delivered, 1)
	equal(t, must(c.PullEvents(ctx, "w", PullInput{}))[0].Attempt, 1)
}

func TestAHandlerThatOutlastsTheGraceIsCancelledAndItsEventGivenBack(t *testing.T) {
	_, c := withEvents(t, 1)
	started := make(chan bool)
	stop := work(t, Worker{Client: c, Grace: time.Millisecond, Handle: func(ctx context.Context, _ Delivery) error {
		started <- true
		<-ctx.Done()
		return ctx.Err()
	}})
	receive(t, started)
	stop()
	equal(t, must(c.PullEvents(ctx, "w", PullInput{Wait: Duration(patience)}))[0].Attempt, 2)
}

func TestAWorkerOutlastsACrash(t *testing.T) {
	s, _ := withEvents(t, 3)
	s.kill()
	c, failures := s.through(s.RoundTrip), make(chan error, 100)
	defer work(t, Worker{
		Client:  c,
		Handle:  func(context.Context, Delivery) error { return nil },
		OnError: func(err error) { failures <- err },
	})()
	as[*UnavailableError](t, receive(t, failures))
	s.start()
	untilDelivered(t, c, 3)
}

func TestAWorkerReturnsARefusal(t *testing.T) {
	worker := Worker{Client: serve(t, "").client(), Subscription: "nobody"}
	equal(t, worker.Run(ctx) != nil, true)
	worker.Handle = func(context.Context, Delivery) error { return nil }
	refused(t, worker.Run(ctx), ErrNotFound)
}
