package lapse

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

// UnmarshalJSON reads an event from a reply, where its sequence is a number, or from a webhook or a
// broker, where that is a string.
func (e *Event) UnmarshalJSON(text []byte) error {
	type plain Event
	fields := struct {
		*plain
		Sequence json.RawMessage `json:"sequence"`
	}{plain: (*plain)(e)}
	err := json.Unmarshal(text, &fields)
	if err == nil && fields.Sequence != nil {
		e.Sequence, err = strconv.ParseInt(strings.Trim(string(fields.Sequence), `"`), 10, 64)
	}
	return err
}

func recordOf[T any](e Event, kind string) (*T, error) {
	if !strings.HasPrefix(string(e.Type), kind+".") {
		return nil, fmt.Errorf("lapse: event %d is %s, and carries no %s", e.Sequence, e.Type, kind)
	}
	return decode[T](e.Data)
}
