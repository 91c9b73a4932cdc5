package sast

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
)

// digest is 0 for no text. It is the same in every process, since findings are cached.
func digest(text []byte) uint64 {
	if len(text) == 0 {
		return 0
	}
	sum := sha256.Sum256(text)
	return binary.BigEndian.Uint64(sum[:])
}

// lineDigest ignores white space, so that a formatter changes nothing.
func lineDigest(line []byte) uint64 {
	packed := make([]byte, 0, 256)
	for _, b := range line {
		if b > ' ' {
			packed = append(packed, b)
		}
	}
	return digest(packed)
}

// withheld is what Semgrep writes for every fingerprint and snippet without an account.
const withheld = "requires login"

// snippetDigest covers the first line only. It can then be held against a line
// of the file, and it outlasts an edit further down a long region.
func snippetDigest(snippet []byte) uint64 {
	first, _, _ := bytes.Cut(bytes.TrimSpace(snippet), []byte("\n"))
	if string(first) == withheld {
		return 0
	}
	return lineDigest(first)
}

// readFingerprints returns a digest that does not depend on their order.
func (p *parser) readFingerprints() (sum uint64) {
	p.object(func(name []byte) {
		switch string(name) {
		case "primaryLocationStartColumnFingerprint": // a column tells nothing about the code
		case "primaryLocationLineHash":
			hash, _, _ := bytes.Cut(p.scalar(), []byte(":")) // what follows numbers the copies
			sum += digest(hash)
		default:
			if value := p.scalar(); string(value) != withheld {
				sum += digest(value)
			}
		}
	})
	return sum
}
