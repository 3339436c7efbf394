package lapse

import (
	"fmt"
	"net"
	"testing"
)

// serveSources runs the watches a and b, and the outboxes a and b, on a database that hangs up.
func serveSources(t *testing.T) *server {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { listener.Close() })
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			connection.Close()
		}
	}()
	config := ""
	for _, name := range []string{"a", "b"} {
		url := fmt.Sprintf("url = mysql://shop@%s/%s\n", listener.Addr(), name)
		config += "[watch " + name + "]\n" + url + "query = SELECT id, at FROM orders\n[outbox " + name + "]\n" + url
	}
	return serve(t, config)
}

func TestWatchesAndOutboxesAreRead(t *testing.T) {
	c := serveSources(t).client()
	until(t, "both fail", func() bool {
		return must(c.GetWatch(ctx, "b")).State == WatchFailing && must(c.GetOutbox(ctx, "b")).State == OutboxFailing
	})
	watch := second(func(p Paging) (*Page[Watch], error) { return c.ListWatches(ctx, WatchFilter{Paging: p}) })
	equal(t, []any{watch.Name, watch.LastError != "", watch.LastErrorAt != nil, watch.LastPassAt == nil}, []any{"b", true, true, true})
	outbox := second(func(p Paging) (*Page[Outbox], error) { return c.ListOutboxes(ctx, OutboxFilter{Paging: p}) })
	equal(t, []any{outbox.Name, outbox.LastError != "", outbox.Host}, []any{"b", true, watch.Host})
	refused(t, failure(c.GetWatch(ctx, "c")), ErrNotFound)
}

func TestPausingAndResumingAWatchOutlastALostReply(t *testing.T) {
	s := serveSources(t)
	c, sent := s.faulty(s.loseReply, s.RoundTrip, s.loseReply)
	equal(t, must(c.PauseWatch(ctx, "a")).State, WatchPaused)
	equal(t, must(c.ResumeWatch(ctx, "a")).Paused, false)
	equal(t, *sent, 4)
}

func TestAnOutboxEventCarriesTheRefusedRow(t *testing.T) {
	reply := `{"events": [{"type": "outbox.refused", "data": {"outbox": "shop", "row_id": 9007199254740993, "status": 404}}], "next": 1}`
	c := must(New("http://lapse.example", Options{Transport: answer(200, reply)}))
	row := must(must(c.ListEvents(ctx, EventFilter{})).Events[0].Outbox())
	equal(t, []any{row.Outbox, row.RowID, row.Status}, []any{"shop", int64(9007199254740993), int64(404)})
}
