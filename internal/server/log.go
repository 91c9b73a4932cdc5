package server

import (
	"io"
	"log/slog"

	"exitcheck/text"
)

// NewLog returns the server's log: JSON, with every message and value masked. Errors quote what pull requests hold.
func NewLog(w io.Writer, level slog.Level) *slog.Logger {
	return slog.New(slog.NewJSONHandler(w, &slog.HandlerOptions{Level: level, ReplaceAttr: masked}))
}

func masked(_ []string, attr slog.Attr) slog.Attr {
	if kind := attr.Value.Kind(); kind != slog.KindString && kind != slog.KindAny {
		return attr
	}
	plain := attr.Value.String()
	if hidden := text.Mask(plain); hidden != plain {
		return slog.String(attr.Key, hidden)
	}
	return attr
}
