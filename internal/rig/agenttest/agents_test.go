package agenttest

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// An agent says how to drive one real client.
type agent struct {
	name, npm, version string
	model              string
	args               []string // for one prompt, which comes last

	connect func(s *session, url string)
	trust   func(s *session) // the step that "init --hooks" names; nil if starting at the root is all
	run     func(command string) step
	write   func(path, content string) step
}

var agents = []agent{claude, codex, gemini, copilot}

var claude = agent{
	name: "claude", npm: "@anthropic-ai/claude-code", version: "2.1.358", model: "claude-sonnet-4-5",
	args: []string{"--model", "claude-sonnet-4-5", "--allowedTools", "Bash", "--permission-mode", "acceptEdits", "--verbose", "--output-format", "stream-json", "-p"},
	connect: func(s *session, url string) {
		s.env = append(s.env, "ANTHROPIC_BASE_URL="+url, "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	},
	run: func(command string) step { return call("Bash", `{"command": %s}`, command) },
	write: func(path, content string) step {
		return call("Write", `{"file_path": %s, "content": %s}`, path, content)
	},
}

var codex = agent{
	name: "codex", npm: "@openai/codex", version: "0.177.3", model: "large",
	args: []string{"exec", "--sandbox", "workspace-write"},
	connect: func(s *session, url string) {
		s.env = append(s.env, "MOCK_KEY=dummy")
		s.configure(".codex/config.toml", fmt.Sprintf(`model = "large"
model_provider = "mock"
[model_providers.mock]
name = "mock"
base_url = "%s/v1"
wire_api = "responses"
env_key = "MOCK_KEY"
`, url))
	},
	trust: reviewInCodex,
	run:   func(command string) step { return call("exec_command", `{"cmd": %s, "login": false}`, command) },
	write: func(path, content string) step {
		patch := "*** Begin Patch\n*** Add File: " + path + "\n+" + content + "\n*** End Patch"
		return call("exec_command", `{"cmd": %s, "login": false}`, "apply_patch <<'EOF'\n"+patch+"\nEOF")
	},
}

// reviewInCodex stores what a person's review under /hooks does: the hash that Codex gives for each hook.
func reviewInCodex(s *session) {
	s.configure(".codex/config.toml", fmt.Sprintf("[projects.%q]\ntrust_level = \"trusted\"\n", s.Dir))
	server := s.command(s.program(), "app-server")
	in, err := server.StdinPipe()
	s.check(err)
	out, err := server.StdoutPipe()
	s.check(err)
	s.check(server.Start())
	_, err = io.WriteString(in, `{"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}}
{"method": "initialized"}
{"id": 2, "method": "hooks/list", "params": {"cwds": [`+quote(s.Dir)+`]}}
`)
	s.check(err)
	var reply struct {
		ID     int
		Result struct {
			Data []struct {
				Hooks []struct{ Key, CurrentHash string }
			}
		}
	}
	for replies := json.NewDecoder(out); reply.ID != 2; {
		s.check(replies.Decode(&reply))
	}
	s.check(in.Close())
	s.check(server.Wait())
	for _, folder := range reply.Result.Data {
		for _, hook := range folder.Hooks {
			s.configure(".codex/config.toml", fmt.Sprintf("[hooks.state.%q]\ntrusted_hash = %q\n", hook.Key, hook.CurrentHash))
		}
	}
}

var gemini = agent{
	name: "gemini", npm: "@google/gemini-cli", version: "0.72.0", model: "gemini-2.5-pro",
	args: strings.Fields("--model gemini-2.5-pro --yolo --skip-trust -p"),
	connect: func(s *session, url string) {
		s.env = append(s.env, "GOOGLE_GEMINI_BASE_URL="+url, "GEMINI_API_KEY=dummy")
		s.configure(".gemini/settings.json", `{"security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": false}}`)
	},
	trust: func(s *session) { s.env = append(s.env, "GEMINI_CLI_TRUST_WORKSPACE=true") },
	run:   func(command string) step { return call("run_shell_command", `{"command": %s}`, command) },
	write: func(path, content string) step {
		return call("write_file", `{"file_path": %s, "content": %s}`, path, content)
	},
}

var copilot = agent{
	name: "copilot", npm: "@github/copilot", version: "1.0.102", model: "large",
	args: []string{"--allow-all-tools", "-p"},
	connect: func(s *session, url string) {
		s.env = append(s.env, "COPILOT_OFFLINE=true", "COPILOT_PROVIDER_BASE_URL="+url+"/v1", "COPILOT_MODEL=large")
	},
	trust: func(s *session) { s.flags = append(s.flags, "--trust-folder") },
	run:   func(command string) step { return call("bash", `{"command": %s, "description": "Run"}`, command) },
	write: func(path, content string) step { return call("create", `{"path": %s, "file_text": %s}`, path, content) },
}
