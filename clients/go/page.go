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

// list fetches a page, whose items are the reply's member of that name.
func list[T any](ctx context.Context, c *Client, r request, member string) (*Page[T], error) {
	reply, err := send[map[string]json.RawMessage](ctx, c, r)
	if err != nil {
		return nil, err
	}
	items, err := decode[[]T]((*reply)[member])
	if err != nil {
		return nil, err
	}
	next, err := decode[string]((*reply)["next"])
	if err != nil {
		return nil, err
	}
	return &Page[T]{*items, *next, func(ctx context.Context, after string) (*Page[T], error) {
		return list[T](ctx, c, r.pageAfter(after), member)
	}}, nil
}

// pageAfter returns the request for a later page. Only the first page waits.
func (r request) pageAfter(cursor string) request {
	q := query{}
	for name, value := range r.query {
		q[name] = value
	}
	q["after"], q["wait"], q["while"] = cursor, "", ""
	r.query, r.wait = q, 0
	return r
}
