package hook

import (
	"encoding/json"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"exitcheck/internal/judge/address"
)

func install(t *testing.T, agent, existing string) string {
	t.Helper()
	merged, err := Install(agent, "", []byte(existing))
	if err != nil {
		t.Fatalf("%s, into %q: %v", agent, existing, err)
	}
	return string(merged)
}

// isWithin reports whether all of a text, white space aside, is in another, in order.
func isWithin(part, whole string) bool {
	for _, r := range strings.Join(strings.Fields(part), "") {
		_, rest, found := strings.Cut(whole, string(r))
		if whole = rest; !found {
			return false
		}
	}
	return true
}

func TestInstallKeepsAllAndAddsOnce(t *testing.T) {
	for agent, a := range adapters {
		for _, existing := range []string{
			"", " \n", "{}", "// only a comment", `{"z":1.50,"hooks":{},"a":"caf\u00e9 // no comment"}`,
			"{\r\n\t\"hooks\": {\r\n\t\t\"" + a.events[2].name + "\": [{\"command\": \"lint\"}] // mine\r\n\t}\r\n}\r\n",
			`{"other": {"hooks": {"Stop": 1}}, /* "hooks": */ "version": 1, "hooks": {"` + a.events[0].name + `": []}}`,
		} {
			merged := install(t, agent, existing)
			var parsed struct {
				Version int
				Hooks   map[string][]json.RawMessage
			}
			if err := json.Unmarshal((&settings{[]byte(merged)}).bare(), &parsed); err != nil || !isWithin(existing, merged) {
				t.Fatalf("%s: %q became %s (%v)", agent, existing, merged, err)
			}
			for _, on := range a.events {
				if list := parsed.Hooks[on.name]; len(list) == 0 || !strings.Contains(string(list[len(list)-1]), `exec exitcheck hook `+agent+`;`) {
					t.Errorf("%s: %s does not run the hook in %s", agent, on.name, merged)
				}
			}
			if a.versioned && parsed.Version != 1 {
				t.Errorf("%s: no version in %s", agent, merged)
			}
			if strings.Contains(existing, "\r\n") && strings.Count(merged, "\n") != strings.Count(merged, "\r\n") {
				t.Errorf("%s: mixed line endings in %q", agent, merged)
			}
			if again := install(t, agent, merged); again != merged {
				t.Errorf("%s: a second time changed %s into %s", agent, merged, again)
			}
		}
	}
}

func TestInstallFollowsTheFilesLayout(t *testing.T) {
	got := install(t, "cursor", `{
    "version": 1,
    "hooks": {
        "sessionStart": [{"command": "/opt/bin/exitcheck hook cursor"}],
        "beforeSubmitPrompt": [{"command": "exitcheck hook cursor --task A"}],
        "afterAgentResponse": [{"command": "exitcheck hook cursor --task A"}],
        "stop": [
            {"command": "notify"} // mine
        ]
    }
}
`)
	want := `
        "stop": [
            {"command": "notify"}, // mine
            {
                "command": "exitcheck hook cursor",
                "timeout": 120
            }
        ],
        "preToolUse": [
            {
                "command": "exitcheck hook cursor",
                "timeout": 30,
                "failClosed": true
            }
        ]
    }
}
`
	got = strings.ReplaceAll(got, strconv.Quote(launchOf("cursor", cursor.events[2], "").inEither()), `"exitcheck hook cursor"`)
	if !strings.HasSuffix(got, want) || strings.Count(got, "exitcheck hook") != 5 {
		t.Errorf("got %s", got)
	}
}

func TestInstallUpgradesWhatAnEarlierReleaseWrote(t *testing.T) {
	parse := func(text string) (value map[string]any) {
		if err := json.Unmarshal([]byte(text), &value); err != nil {
			t.Fatal(err)
		}
		return value
	}
	for agent := range adapters {
		fresh := install(t, agent, "")
		old := regexp.MustCompile(`\s*"commandWindows": .*`).ReplaceAllString(fresh, "")
		old = regexp.MustCompile(`".*": ".*exitcheck hook.*"`).ReplaceAllStringFunc(old, func(line string) string {
			key, _, _ := strings.Cut(line, ":")
			return key + `: "exitcheck hook ` + agent + `"`
		})
		if got := install(t, agent, old); old == fresh || !reflect.DeepEqual(parse(got), parse(fresh)) {
			t.Errorf("%s: %s became %s", agent, old, got)
		}
	}
}

func TestInstallNamesTheLastServerGiven(t *testing.T) {
	got := install(t, "claude", "")
	for _, server := range []address.Server{"https://old.example.com", "https://new.example.com", ""} {
		merged, err := Install("claude", server, []byte(got))
		if got = string(merged); err != nil {
			t.Fatal(err)
		}
	}
	if strings.Count(got, "example.com") != 1 || !strings.Contains(got, "https://new.example.com/download/") {
		t.Errorf("got %s", got)
	}
}

func TestInstallFailsClosedWhereItCan(t *testing.T) {
	if got := install(t, "claude", ""); strings.Count(got, `"onFailure": "block"`) != 1 {
		t.Errorf("got %s", got)
	}
}

func TestInstallReadsUTF16(t *testing.T) {
	const clean = `{"note": "café"}`
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if got, want := install(t, "gemini", wide), install(t, "gemini", clean); err != nil || got != want {
		t.Errorf("got %s (%v), want %s", got, err, want)
	}
}

func TestInstallRefusesWhatItCannotKeep(t *testing.T) {
	for existing, want := range map[string]string{
		"{\n\"a\": 1\n\"b\": 2}":     ".claude/settings.json: line 3 is not valid JSON",
		`{"hooks": {}, "hooks": {}}`: "duplicate",
		`[]`:                         "not a JSON object",
		`null`:                       "not a JSON object",
		`{"hooks": []}`:              `"hooks" is not an object`,
		`{"hooks": {"Stop": null}}`:  `"Stop" is not a list`,
	} {
		if _, err := Install("claude", "", []byte(existing)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", existing, err, want)
		}
	}
	if _, err := Install("other", "", nil); err == nil || SettingsPath("other") != "" {
		t.Errorf("an unknown agent gave %v and %q", err, SettingsPath("other"))
	}
}
