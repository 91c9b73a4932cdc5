package agenttest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

// A step is one reply of the model: a text, or the call of a tool.
type step struct {
	text string
	tool string
	args string // JSON
}

func say(text string) step { return step{text: text} }

// call takes a format for the arguments, in which each %s becomes a JSON string.
func call(tool, format string, values ...string) step {
	for _, value := range values {
		format = strings.Replace(format, "%s", strings.ReplaceAll(quote(value), "%", `\u0025`), 1)
	}
	return step{tool: tool, args: format}
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always has a JSON form
	return string(quoted)
}

// maxRequests ends an agent that loops.
const maxRequests = 40

// A model plays a script in each vendor's streaming format, and repeats the last step.
type model struct {
	mu       sync.Mutex
	script   []step
	requests []string // those that were answered from the script
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	var request struct {
		Model string
		Tools []json.RawMessage
	}
	var stream func(id, model string, s step) []string
	for suffix, format := range formats {
		if strings.HasSuffix(r.URL.Path, suffix) {
			stream = format
		}
	}
	if err != nil || stream == nil || json.Unmarshal(body, &request) != nil {
		http.NotFound(w, r)
		return
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	next := say("A title") // what an agent asks for on the side comes without tools
	if len(request.Tools) > 0 {
		next = m.script[min(len(m.requests), len(m.script)-1)]
		m.requests = append(m.requests, string(body))
	}
	if len(m.requests) > maxRequests {
		http.Error(w, `{"error": {"message": "the agent loops"}}`, http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, data := range stream(fmt.Sprint(len(m.requests)), request.Model, next) {
		var event struct{ Type string }
		if json.Unmarshal([]byte(data), &event) == nil && event.Type != "" {
			fmt.Fprintf(w, "event: %s\n", event.Type)
		}
		fmt.Fprintf(w, "data: %s\n\n", data)
	}
}

var formats = map[string]func(id, model string, s step) []string{
	"/messages": anthropicMessages, "/responses": openAIResponses, "/chat/completions": openAIChat, ":streamGenerateContent": geminiContent,
}

func anthropicMessages(id, model string, s step) []string {
	block, delta, reason := `{"type": "text", "text": ""}`, `{"type": "text_delta", "text": `+quote(s.text)+`}`, "end_turn"
	if s.tool != "" {
		block = fmt.Sprintf(`{"type": "tool_use", "id": "toolu_%s", "name": %q, "input": {}}`, id, s.tool)
		delta, reason = `{"type": "input_json_delta", "partial_json": `+quote(s.args)+`}`, "tool_use"
	}
	return []string{
		fmt.Sprintf(`{"type": "message_start", "message": {"id": "msg_%s", "type": "message", "role": "assistant", "model": %q, "content": [], "usage": {"input_tokens": 1, "output_tokens": 1}}}`, id, model),
		`{"type": "content_block_start", "index": 0, "content_block": ` + block + `}`,
		`{"type": "content_block_delta", "index": 0, "delta": ` + delta + `}`,
		`{"type": "content_block_stop", "index": 0}`,
		`{"type": "message_delta", "delta": {"stop_reason": "` + reason + `"}, "usage": {"output_tokens": 1}}`,
		`{"type": "message_stop"}`,
	}
}

func openAIResponses(id, _ string, s step) []string {
	item := fmt.Sprintf(`{"type": "message", "id": "msg_%s", "role": "assistant", "content": [{"type": "output_text", "text": %s}]}`, id, quote(s.text))
	if s.tool != "" {
		item = fmt.Sprintf(`{"type": "function_call", "call_id": "call_%s", "name": %q, "arguments": %s}`, id, s.tool, quote(s.args))
	}
	return []string{
		`{"type": "response.created", "response": {"id": "resp_` + id + `"}}`,
		`{"type": "response.output_item.done", "item": ` + item + `}`,
		`{"type": "response.completed", "response": {"id": "resp_` + id + `", "usage": {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}}}`,
	}
}

func openAIChat(id, model string, s step) []string {
	delta, reason := `"content": `+quote(s.text), "stop"
	if s.tool != "" {
		delta = fmt.Sprintf(`"tool_calls": [{"index": 0, "id": "call_%s", "type": "function", "function": {"name": %q, "arguments": %s}}]`, id, s.tool, quote(s.args))
		reason = "tool_calls"
	}
	start := fmt.Sprintf(`{"id": "chat_%s", "object": "chat.completion.chunk", "created": 1, "model": %q, "choices": [{"index": 0, `, id, model)
	return []string{
		start + `"delta": {"role": "assistant", ` + delta + `}}]}`,
		start + `"delta": {}, "finish_reason": "` + reason + `"}], "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}}`,
		"[DONE]",
	}
}

func geminiContent(_, _ string, s step) []string {
	part := `{"text": ` + quote(s.text) + `}`
	if s.tool != "" {
		part = fmt.Sprintf(`{"functionCall": {"name": %q, "args": %s}}`, s.tool, s.args)
	}
	return []string{`{"candidates": [{"content": {"role": "model", "parts": [` + part + `]}, "finishReason": "STOP"}], "usageMetadata": {"promptTokenCount": 1, "totalTokenCount": 2}}`}
}
