package lapse

import (
	"context"
	"time"
)

// A TaskState is where a task stands.
type TaskState string

// The states of a task.
const (
	TaskScheduled TaskState = "scheduled"
	TaskFired     TaskState = "fired"
	TaskCancelled TaskState = "cancelled"
)

// A Task is a deadline with a payload. It fires as an [EventTaskDue].
type Task struct {
	ID      string     `json:"id"`
	State   TaskState  `json:"state"`
	Topic   string     `json:"topic"`
	Data    Data       `json:"data"`
	DueAt   time.Time  `json:"due_at"`
	FiredAt *time.Time `json:"fired_at"`
}

// TaskInput schedules a task. It needs exactly one of DueIn and DueAt.
type TaskInput struct {
	DueIn Duration   `json:"due_in,omitempty"`
	DueAt *time.Time `json:"due_at,omitempty"`
	Topic string     `json:"topic,omitempty"`
	Data  any        `json:"data,omitempty"`
}

// RescheduleInput moves a task's deadline.
type RescheduleInput struct {
	DueAt time.Time `json:"due_at"`

	// ExpectedDueAt refuses the call with [ErrTaskChanged] unless it is the deadline now.
	ExpectedDueAt *time.Time `json:"expected_due_at,omitempty"`
}

// A TaskFilter selects tasks.
type TaskFilter struct {
	Paging
	State TaskState
	Topic string
}

// ScheduleTask schedules a task. An id is used once: a repeat moves nothing, even after it fired.
func (c *Client) ScheduleTask(ctx context.Context, id string, in TaskInput) (*Task, error) {
	return send[Task](ctx, c, scheduleTask(id, in))
}

func scheduleTask(id string, in TaskInput) request {
	return request{method: "PUT", path: path("/v1/tasks/%s", id), body: in}
}

// RescheduleTask moves a deadline, earlier or later, in one step.
func (c *Client) RescheduleTask(ctx context.Context, id string, in RescheduleInput) (*Task, error) {
	return send[Task](ctx, c, rescheduleTask(id, in))
}

func rescheduleTask(id string, in RescheduleInput) request {
	return request{method: "POST", path: path("/v1/tasks/%s/reschedule", id), body: in}
}

// CancelTask cancels a task, or fails with [ErrAlreadyFired].
func (c *Client) CancelTask(ctx context.Context, id string) (*Task, error) {
	return send[Task](ctx, c, cancelTask(id))
}

func cancelTask(id string) request {
	return request{method: "DELETE", path: path("/v1/tasks/%s", id)}
}

// GetTask reads a task.
func (c *Client) GetTask(ctx context.Context, id string) (*Task, error) {
	return send[Task](ctx, c, request{method: "GET", path: path("/v1/tasks/%s", id)})
}

// ListTasks lists tasks, newest first.
func (c *Client) ListTasks(ctx context.Context, f TaskFilter) (*Page[Task], error) {
	filter := query{"state": f.State, "topic": f.Topic}
	return list[Task](ctx, c, listing{path: "/v1/tasks", member: "tasks", filter: filter}, f.Paging)
}
