// Package debuglog is the handler behind REMEDY_LOG=debug. Code anywhere logs with slog.DebugContext.
//
// The handler masks what is known to be secret. Text from a host's files or programs must be elided before it is
// logged, and scripts are never logged.
package debuglog

import (
	"context"
	"io"
	"log/slog"
	"slices"
	"time"

	"remedy/config/base/redact"
)

// Line is one entry, in a form that an agent can send to its controller.
type Line struct {
	Message string
	Fields  []Field
}

// Field is one attribute of a Line.
type Field struct{ Key, Value string }

// From names the process that wrote the line, unless an earlier one has.
func (l Line) From(process string) Line {
	if !slices.ContainsFunc(l.Fields, func(f Field) bool { return f.Key == "from" }) {
		l.Fields = slices.Insert(l.Fields, 0, Field{"from", process})
	}
	return l
}

// Log passes a line from another process to this one's log.
func (l Line) Log(ctx context.Context) { slog.LogAttrs(ctx, slog.LevelDebug, l.Message, l.attrs()...) }

func (l Line) attrs() []slog.Attr {
	attrs := make([]slog.Attr, len(l.Fields))
	for i, field := range l.Fields {
		attrs[i] = slog.String(field.Key, field.Value)
	}
	return attrs
}

// On reports whether the process keeps a debug log.
func On(ctx context.Context) bool { return slog.Default().Enabled(ctx, slog.LevelDebug) }

// Start makes the process's log hand each line to emit, which any goroutine may call.
func Start(r *redact.Redactor, emit func(Line)) {
	slog.SetDefault(slog.New(handler{redactor: r, emit: emit}))
}

// Text writes lines as key=value pairs, with control characters escaped.
func Text(w io.Writer) func(Line) {
	text := slog.NewTextHandler(w, nil)
	return func(l Line) {
		record := slog.NewRecord(time.Now(), slog.LevelDebug, l.Message, 0)
		record.AddAttrs(l.attrs()...)
		_ = text.Handle(context.Background(), record) // a closed stderr must not stop a run
	}
}

type contextKey struct{}

// With returns a context whose lines start with the field.
func With(ctx context.Context, key, value string) context.Context {
	fields, _ := ctx.Value(contextKey{}).([]Field)
	return context.WithValue(ctx, contextKey{}, append(slices.Clone(fields), Field{key, value}))
}

// Took is the attribute that says how long something ran.
func Took(start time.Time) slog.Attr {
	return slog.Duration("took", time.Since(start).Round(time.Millisecond))
}

type handler struct {
	redactor *redact.Redactor
	emit     func(Line)
	attrs    []slog.Attr
}

func (h handler) Enabled(context.Context, slog.Level) bool { return true }

func (h handler) WithGroup(string) slog.Handler { return h }

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.attrs = slices.Concat(h.attrs, attrs)
	return h
}

// Handle leaves out attributes that are empty, such as a nil error.
func (h handler) Handle(ctx context.Context, record slog.Record) error {
	fields, _ := ctx.Value(contextKey{}).([]Field)
	line := Line{Message: h.redactor.String(record.Message), Fields: slices.Clone(fields)}
	for _, attr := range slices.Concat(h.attrs, slices.Collect(record.Attrs)) {
		if value := attr.Value.Resolve(); value.Any() != nil && value.String() != "" {
			line.Fields = append(line.Fields, Field{attr.Key, h.redactor.String(value.String())})
		}
	}
	h.emit(line)
	return nil
}
