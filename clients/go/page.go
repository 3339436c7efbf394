package lapse

import (
	"context"
	"encoding/json"
)

// Paging says where a list starts and how long its pages are.
type Paging struct {
	Limit int    // 100 if zero; at most 1,000.
	After string // The Next of an earlier page.
}

// A Page is part of a list.
type Page[T any] struct {
	Items []T
	Next  string // Empty on the last page. A short or empty page may still have one.

	fetch func(ctx context.Context, after string) (*Page[T], error)
}

// Each visits the items of this page and of all that follow, and stops at the first error.
func (p *Page[T]) Each(ctx context.Context, visit func(T) error) (err error) {
	for {
		for _, item := range p.Items {
			if err = visit(item); err != nil {
				return err
			}
		}
		if p.Next == "" {
			return nil
		}
		if p, err = p.fetch(ctx, p.Next); err != nil {
			return err
		}
	}
}

// A listing is a route that gives pages, with its filters.
type listing struct {
	path   string
	member string // The name of the items in a reply.
	filter query
	wait   WaitOptions // For the first page only.
}

func list[T any](ctx context.Context, c *Client, l listing, paging Paging) (*Page[T], error) {
	q := query{"limit": paging.Limit, "after": paging.After, "wait": l.wait.Wait, "while": l.wait.While}
	for name, value := range l.filter {
		q[name] = value
	}
	reply, err := send[map[string]json.RawMessage](ctx, c,
		request{method: "GET", path: l.path + q.String(), wait: l.wait.Wait})
	if err != nil {
		return nil, err
	}
	items, err := decode[[]T]((*reply)[l.member])
	if err != nil {
		return nil, err
	}
	next, err := decode[string]((*reply)["next"])
	if err != nil {
		return nil, err
	}
	l.wait = WaitOptions{}
	return &Page[T]{*items, *next, func(ctx context.Context, after string) (*Page[T], error) {
		return list[T](ctx, c, l, Paging{paging.Limit, after})
	}}, nil
}
