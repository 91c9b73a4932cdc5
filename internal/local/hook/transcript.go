package hook

import (
	"bytes"
	"os"
	"slices"

	"github.com/go-json-experiment/json"
)

// transcriptTail is how much of a transcript's end is read.
const transcriptTail = 1 << 20

// lastIn returns the last wanted line of a transcript in JSON Lines, or the zero
// line. A transcript only adds to an event, so one that cannot be read is no error.
func lastIn[Line any](transcript string, wanted func(Line) bool) (none Line) {
	info, err := os.Stat(transcript)
	if err != nil || !info.Mode().IsRegular() {
		return none
	}
	file, err := os.Open(transcript)
	if err != nil {
		return none
	}
	defer file.Close()
	tail := make([]byte, min(info.Size(), transcriptTail))
	if _, err := file.ReadAt(tail, info.Size()-int64(len(tail))); err != nil {
		return none
	}
	for _, text := range slices.Backward(bytes.Split(tail, []byte("\n"))) {
		var line Line
		if json.Unmarshal(text, &line, asSent) == nil && wanted(line) {
			return line
		}
	}
	return none
}
