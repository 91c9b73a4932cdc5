package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
)

// Read returns the contents of blobs by id, at most limit bytes in all. The largest
// of those that do not fit are left out, and are never loaded.
func (r *Repo) Read(ctx context.Context, ids []string, limit int64) (map[string][]byte, error) {
	return attempt(ctx, r, ids, func() (map[string][]byte, error) {
		blobs := make(map[string][]byte, len(ids))
		err := r.eachBlob(ctx, ids, limit, limit, func(id string, content []byte) { blobs[id] = content })
		return blobs, err
	})
}

// eachBlob visits each of the blobs that is within the limits, once, the smallest first.
func (r *Repo) eachBlob(ctx context.Context, ids []string, each, total int64, visit func(id string, content []byte)) error {
	if len(ids) == 0 {
		return nil
	}
	ids = distinct(ids)
	return r.catalogue(ctx, func(c *catalogue) error {
		sizes, err := r.blobSizes(ctx, c, ids)
		if err != nil {
			return err
		}
		slices.SortStableFunc(ids, func(a, b string) int { return cmp.Compare(sizes[a], sizes[b]) })
		room := total
		small := slices.DeleteFunc(ids, func(id string) bool {
			room -= sizes[id]
			return sizes[id] > each || room < 0
		})
		var bytes int64
		for _, id := range small {
			bytes += sizes[id]
		}
		if err := r.account(ctx, bytes); err != nil {
			return err
		}
		return c.contents(small, func(i int, content []byte) error {
			visit(small[i], content)
			return nil
		})
	})
}

// needBlobs makes blobs present and returns their sizes.
func (r *Repo) needBlobs(ctx context.Context, ids []string) (sizes map[string]int64, err error) {
	if len(ids) == 0 {
		return nil, nil
	}
	err = r.catalogue(ctx, func(c *catalogue) error {
		sizes, err = r.blobSizes(ctx, c, distinct(ids))
		return err
	})
	return sizes, err
}

func (r *Repo) blobSizes(ctx context.Context, c *catalogue, ids []string) (map[string]int64, error) {
	sizes := make(map[string]int64, len(ids))
	measure := func(ids []string) (absent []string, err error) {
		headers, err := c.headers(ids)
		for i, h := range headers {
			switch h.kind {
			case "blob":
				sizes[ids[i]] = h.size
			case kindMissing:
				absent = append(absent, ids[i])
			default:
				return nil, fmt.Errorf("%s is a %s, not a blob", ids[i], h.kind)
			}
		}
		return absent, err
	}
	absent, err := measure(ids)
	if err != nil || len(absent) == 0 {
		return sizes, err
	}
	if err := r.source.supply(ctx, absent); err != nil {
		return nil, err
	}
	if absent, err = measure(absent); err == nil && len(absent) > 0 {
		err = fmt.Errorf("blob %s was fetched but cannot be read", absent[0])
	}
	return sizes, err
}

func distinct(ids []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(ids)))
}

// A catalogue is a conversation with one git cat-file, in batches.
type catalogue struct {
	questions io.Writer
	answers   *bufio.Reader
	missed    bool // git has called an object missing

	format objectFormat
	parsed map[string]*parsedTree // the first trees that were read, by the name asked for
	kept   int                    // their size in bytes
}

// A header says what an object is.
type header struct {
	kind string
	size int64
}

const kindMissing = "missing"

func (w workspace) catalogue(ctx context.Context, talk func(*catalogue) error) error {
	stdin, questions, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	defer questions.Close()
	cmd := w.git("cat-file", "--batch-command=%(objecttype) %(objectsize)", "--buffer")
	cmd.stdin = stdin
	return cmd.stream(ctx, func(answers *bufio.Reader) error {
		stdin.Close() // git has its own, and writing must fail once git is gone
		defer questions.Close()
		return talk(&catalogue{questions: questions, answers: answers, format: w.format, parsed: map[string]*parsedTree{}})
	})
}

// ask sends one batch. It cannot block on answers, since git holds them back until the flush.
func (c *catalogue) ask(verb string, names []string) error {
	var batch bytes.Buffer
	for _, name := range names {
		batch.WriteString(verb + " " + name + "\n")
	}
	batch.WriteString("flush\n")
	if _, err := batch.WriteTo(c.questions); err != nil {
		return fmt.Errorf("git cat-file stopped listening: %w", io.ErrUnexpectedEOF)
	}
	return nil
}

func (c *catalogue) nextHeader() (header, error) {
	line, err := c.answers.ReadString('\n')
	if err != nil {
		return header{}, err
	}
	kind, rest, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ")
	if rest == kindMissing {
		c.missed = true
		return header{kind: kindMissing}, nil
	}
	size, err := strconv.ParseInt(rest, 10, 64)
	if err != nil {
		return header{}, fmt.Errorf("git cat-file printed %q", line)
	}
	return header{kind, size}, nil
}

func (c *catalogue) headers(names []string) ([]header, error) {
	if err := c.ask("info", names); err != nil {
		return nil, err
	}
	headers := make([]header, len(names))
	for i := range headers {
		var err error
		if headers[i], err = c.nextHeader(); err != nil {
			return nil, err
		}
	}
	return headers, nil
}

// contents visits the named objects in order. All must be present.
func (c *catalogue) contents(names []string, visit func(i int, content []byte) error) error {
	if err := c.ask("contents", names); err != nil {
		return err
	}
	for i, name := range names {
		content, err := c.nextObject(name)
		if err != nil {
			return err
		}
		if err := visit(i, content); err != nil {
			return err
		}
	}
	return nil
}

func (c *catalogue) nextObject(name string) ([]byte, error) {
	h, err := c.nextHeader()
	if err != nil {
		return nil, err
	}
	if h.kind == kindMissing {
		return nil, fmt.Errorf("%s is not in the repository: fetch it", name)
	}
	if h.kind != "blob" && h.size > maxTreeBytes { // blobs are measured before they are asked for
		return nil, tooManyBytes("the "+h.kind+" "+name, maxTreeBytes)
	}
	content := make([]byte, h.size+1) // a newline follows
	_, err = io.ReadFull(c.answers, content)
	return content[:h.size:h.size], err
}
