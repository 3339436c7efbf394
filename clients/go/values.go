package lapse

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Ptr returns a pointer to value, for an optional field whose zero has a meaning.
func Ptr[T any](value T) *T { return &value }

// Data is JSON as the server keeps it, so every number has all of its digits. It is nil for null.
type Data []byte

// Decode is json.Unmarshal, except that a number decoded into an interface value becomes a
// json.Number: a float64 would round a 64-bit id. Nil data leaves into as it is.
func (d Data) Decode(into any) error {
	if d == nil {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(d))
	decoder.UseNumber()
	return decoder.Decode(into)
}

func (d Data) String() string { return string(d) }

// MarshalJSON implements json.Marshaler.
func (d Data) MarshalJSON() ([]byte, error) { return json.RawMessage(d).MarshalJSON() }

// UnmarshalJSON implements json.Unmarshaler.
func (d *Data) UnmarshalJSON(text []byte) error {
	*d = nil
	if string(text) != "null" {
		*d = append(*d, text...)
	}
	return nil
}

// A Duration is a time.Duration that travels in the API's form. In an input, zero means the default.
type Duration time.Duration

// String rounds up to the millisecond, so that nothing fires early.
func (d Duration) String() string {
	return fmt.Sprintf("%dms", (time.Duration(d) + time.Millisecond - 1).Milliseconds())
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads what the server writes: Go's own form, which may begin with days.
func (d *Duration) UnmarshalText(text []byte) error {
	days, rest, found := strings.Cut(string(text), "d")
	if !found {
		days, rest = "0", days
	}
	count, err := strconv.Atoi(days)
	if err != nil {
		return err
	}
	remainder, err := time.ParseDuration("0s" + rest)
	*d = Duration(time.Duration(count)*24*time.Hour + remainder)
	return err
}
