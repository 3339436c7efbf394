package lapse

import (
	"context"
	"errors"
	"fmt"
	"log"
	"runtime/debug"
	"strings"
	"sync"
	"time"
)

const (
	pullWait     = 30 * time.Second
	pullLimitMax = 1000
	noteBytesMax = 1024
)

// A Worker handles the events of a pull subscription. It leases only as many as it can start at
// once, and extends each lease for as long as its handler runs.
type Worker struct {
	Client       *Client
	Subscription string

	// Handle confirms an event by returning nil. After an error or a panic the event comes again,
	// until it becomes a dead letter. An event may also come twice, or out of order.
	//
	// The context ends when the lease is lost, or Grace after the worker is told to stop.
	Handle func(context.Context, Delivery) error

	Concurrency int           // How many handlers run at once: 1 if zero.
	Lease       time.Duration // How long a dead worker keeps an event from the others: 30s if zero.
	Grace       time.Duration // How long handlers have to finish after a stop: 30s if zero.
	OnError     func(error)   // Told of each failure, from any goroutine. If nil, they are logged.
}

// Run works until ctx ends, waits for the running handlers, reports their outcomes and returns nil.
// It outlasts any outage. If the server refuses to pull (a wrong key, no such subscription), it stops
// in the same way and returns the refusal.
func (w Worker) Run(ctx context.Context) error {
	if w.Client == nil || w.Handle == nil {
		return errors.New("lapse: a Worker needs Client and Handle")
	}
	w.Concurrency = positiveOr(w.Concurrency, 1)
	w.Lease = positiveOr(w.Lease, 30*time.Second)
	w.Grace = positiveOr(w.Grace, 30*time.Second)
	if w.OnError == nil {
		w.OnError = func(err error) { log.Print(err) }
	}

	var running sync.WaitGroup
	handling, abandon := context.WithCancel(context.Background()) // It outlives ctx.
	defer abandon()
	err := w.dispatch(ctx, handling, &running)
	defer time.AfterFunc(w.Grace, abandon).Stop()
	running.Wait()
	return err
}

func (w *Worker) dispatch(ctx, handling context.Context, running *sync.WaitGroup) error {
	busy := make(chan struct{}, w.Concurrency)
	for {
		select { // Wait for room. Only this loop fills it, so it is still there after the pull.
		case busy <- struct{}{}:
			<-busy
		case <-ctx.Done():
			return nil
		}
		deliveries, err := w.pull(ctx, cap(busy)-len(busy))
		if err != nil {
			return err
		}
		for _, delivery := range deliveries {
			busy <- struct{}{}
			running.Add(1)
			go func(delivery Delivery) {
				defer func() { <-busy; running.Done() }()
				w.process(handling, delivery)
			}(delivery)
		}
	}
}

// pull returns an error only if asking again cannot help.
func (w *Worker) pull(ctx context.Context, room int) ([]Delivery, error) {
	if room > pullLimitMax {
		room = pullLimitMax
	}
	in := PullInput{Limit: room, Wait: Duration(pullWait), Lease: Duration(w.Lease)}
	deliveries, err := w.Client.PullEvents(ctx, w.Subscription, in)
	if ctx.Err() != nil {
		return deliveries, nil
	}
	var outage *UnavailableError
	if errors.As(err, &outage) {
		w.OnError(fmt.Errorf("pulling from %s: %w", w.Subscription, err))
		sleep(ctx, time.Second)
		return nil, nil
	}
	return deliveries, err
}

func (w *Worker) process(ctx context.Context, d Delivery) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	leasing, release := context.WithCancel(context.Background())
	lost := make(chan bool)
	go func() {
		ended := w.keepLease(leasing, d)
		cancel()
		lost <- ended
	}()

	failure := w.handle(ctx, d)
	release()
	if <-lost {
		w.report(d, errors.New("its lease ended before its handler did"))
		return
	}
	w.report(d, failure)
	w.report(d, w.settle(d, failure))
}

// keepLease extends a lease until ctx ends. It returns true, at once, if the lease is lost.
func (w *Worker) keepLease(ctx context.Context, d Delivery) (lost bool) {
	in := LeaseInput{Receipts: []string{d.Receipt}, Lease: Duration(w.Lease)}
	for sleep(ctx, w.Lease/4) {
		attempt, cancel := context.WithTimeout(ctx, w.Lease/4) // A stall must leave time for another.
		stale, err := w.Client.ExtendLeases(attempt, w.Subscription, in)
		cancel()
		if len(stale) > 0 {
			return true
		}
		if ctx.Err() == nil {
			w.report(d, err)
		}
	}
	return false
}

func (w *Worker) handle(ctx context.Context, d Delivery) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return w.Handle(ctx, d)
}

// settle tells the server how a handler ended. Past the lease, that would change nothing.
func (w *Worker) settle(d Delivery, failure error) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), w.Lease)
	defer cancel()
	if failure == nil {
		_, err = w.Client.AckEvents(ctx, w.Subscription, d.Receipt)
	} else {
		_, err = w.Client.NackEvents(ctx, w.Subscription, NackInput{Receipts: []string{d.Receipt}, Error: note(failure)})
	}
	return err
}

func (w *Worker) report(d Delivery, err error) {
	if err != nil {
		w.OnError(fmt.Errorf("event %d of %s: %w", d.Event.Sequence, w.Subscription, err))
	}
}

// note makes an error fit the server's limits: bounded, valid UTF-8, and without NUL.
func note(err error) string {
	text := strings.ReplaceAll(err.Error(), "\x00", "")
	if len(text) > noteBytesMax {
		text = text[:noteBytesMax]
	}
	return strings.ToValidUTF8(text, "")
}
