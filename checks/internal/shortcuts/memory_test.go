package shortcuts

import (
	"fmt"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync/atomic"
	"testing"
)

// fill repeats a unit to 12 MB. Each "§" in it becomes a number that no other unit has.
func fill(head, unit string) string {
	const size = 12_000_000
	if !strings.Contains(unit, "§") {
		return head + strings.Repeat(unit, size/len(unit))
	}
	var text strings.Builder
	text.WriteString(head)
	for n := 0; text.Len() < size; n++ {
		text.WriteString(strings.ReplaceAll(unit, "§", fmt.Sprint(n)))
	}
	return text.String()
}

// peakHeap returns the most that any collection found alive while work ran.
func peakHeap(work func()) uint64 {
	var peak atomic.Uint64
	var done atomic.Bool
	var watch func(struct{})
	watch = func(struct{}) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		peak.Store(max(peak.Load(), live[0].Value.Uint64()))
		if !done.Load() {
			runtime.AddCleanup(new([64]byte), watch, struct{}{})
		}
	}
	runtime.GC()
	watch(struct{}{})
	work()
	done.Store(true)
	return peak.Load()
}

func TestALargeFileOfAnyShapeFitsInMemory(t *testing.T) {
	shapes := []struct{ name, path, head, unit string }{
		{"brackets", "a.js", "", "("},
		{"bytes that are no text", "a.go", "", "\xff"},
		{"distinct words", "a.rs", "", "a§ "},
		{"comments", "a.py", "", "#\n"},
		{"one comment in parts", "a.py", "a ", "#"},
		{"suppressions", "a.js", "", "a,b,c,d,e,f,g,h/*nolint*/"},
		{"rules in one suppression", "a.go", "//nolint:" + strings.Repeat("a,", 1<<20) + "a\n", " "},
		{"tests", "test_a.py", "", "def test§():a\n"},
		{"nested suites", "a.test.js", "", "describe.skip('a',()=>{it('b',()=>{"},
		{"skips", "a_test.go", "func TestA(t *testing.T) {\n", "t.Skip()\n"},
	}
	for _, shape := range shapes {
		t.Run(shape.name, func(t *testing.T) {
			files := []File{sample{shape.path, fill(shape.head, shape.unit)}.append("\nb")}
			var hits []Hit
			if peak := peakHeap(func() { hits = Scan(files, nil) }); peak > 256<<20 {
				t.Errorf("the live heap reached %d MiB", peak>>20)
			}
			if got := signalsIn(hits); !strings.Contains(got, fileNotRead) {
				t.Errorf("got %q, want the file reported as not read", got)
			}
		})
	}
}

func TestALargeOrdinaryFileIsRead(t *testing.T) {
	generated := sample{"api/client.go", fill("package api\n", `
// GetOrder§ returns the order, or an error if the server does not know it.
func (client *Client) GetOrder§(ctx context.Context, request *Request) (*Response, error) {
	return client.transport.Invoke(ctx, "/shop.Orders/Get", request)
}
`)}
	hits := Scan([]File{generated.append("var last = read() //nolint\n")}, nil)
	if got := signalsIn(hits); got != findingSuppressed {
		t.Errorf("got %v, want only the suppression on the last line", hits)
	}
}

func TestFilesShareOneAllowance(t *testing.T) {
	tests := strings.Repeat("def test():a\n", 20_000)
	var files []File
	for n := range 20 {
		files = append(files, add(fmt.Sprintf("test_%02d.py", n), tests))
	}
	var hits []Hit
	if peak := peakHeap(func() { hits = Scan(append(files, pyTest.remove()), nil) }); peak > 256<<20 {
		t.Errorf("the live heap reached %d MiB", peak>>20)
	}
	if got := signalsIn(hits); got != "file_not_read test_asserts_nothing test_deleted" || hits[0].Signal != testAssertsNothing {
		t.Errorf("got %v, want the later files not read, and the small one after them read", hits)
	}
}

func TestAnEditAfterManyReorderedLinesIsSeen(t *testing.T) {
	many := sample{"a.java", strings.Repeat("// \u202e\n", 2*maxBidiMarks)}
	if got := signalsIn(Scan([]File{many.append("// \u202e }\n")}, nil)); got != bidiCharacter {
		t.Errorf("got %q", got)
	}
}

func TestHitsPastFiftyAreCounted(t *testing.T) {
	hits := Scan([]File{add("a.py", strings.Repeat("run()  # noqa\n", 60))}, nil)
	if len(hits) != 50 || hits[49].Message != "adds `noqa`, and 10 more below" {
		t.Errorf("got %v", hits)
	}
}
