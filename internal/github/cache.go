package github

import (
	"bytes"
	"container/list"
	"io"
	"net/http"
	"sync"
)

const (
	// maxCacheBytes is for each installation.
	maxCacheBytes = 32 << 20
	// entryOverhead stands for the bookkeeping, so that tiny replies are bounded too.
	entryOverhead = 256
)

// A cache keeps the replies used last, to ask GitHub whether they still hold.
type cache struct {
	capacity int

	mu     sync.Mutex
	size   int
	recent list.List // of *cached, the last used first
	byURL  map[string]*list.Element
}

type cached struct {
	url, etag, link string
	body            []byte
}

func (c *cached) size() int {
	return len(c.url) + len(c.etag) + len(c.link) + len(c.body) + entryOverhead
}

func newCache(capacity int) *cache {
	return &cache{capacity: capacity, byURL: map[string]*list.Element{}}
}

// revalidating makes each GET conditional, and turns a 304 into the 200 that it stands for.
func (c *cache) revalidating(next sender) sender {
	return func(req *http.Request) (*http.Response, error) {
		if req.Method != http.MethodGet {
			return next(req)
		}
		known := c.get(req.URL.String())
		if known != nil {
			req = req.Clone(req.Context())
			req.Header.Set("If-None-Match", known.etag)
		}
		resp, err := next(req)
		if err != nil {
			return nil, err
		}
		switch etag := resp.Header.Get("ETag"); {
		case resp.StatusCode == http.StatusNotModified && known != nil:
			resp.StatusCode = http.StatusOK
			resp.Body = io.NopCloser(bytes.NewReader(known.body))
			if resp.Header.Get("Link") == "" {
				resp.Header.Set("Link", known.link)
			}
		case resp.StatusCode == http.StatusOK && etag != "":
			body, err := io.ReadAll(resp.Body)
			if err != nil {
				return nil, err
			}
			resp.Body = io.NopCloser(bytes.NewReader(body))
			c.put(&cached{url: req.URL.String(), etag: etag, link: resp.Header.Get("Link"), body: body})
		}
		return resp, nil
	}
}

func (c *cache) get(url string) *cached {
	c.mu.Lock()
	defer c.mu.Unlock()
	element, ok := c.byURL[url]
	if !ok {
		return nil
	}
	c.recent.MoveToFront(element)
	return element.Value.(*cached)
}

func (c *cache) put(reply *cached) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if old, ok := c.byURL[reply.url]; ok {
		c.remove(old)
	}
	if reply.size() > c.capacity {
		return
	}
	c.byURL[reply.url] = c.recent.PushFront(reply)
	c.size += reply.size()
	for c.size > c.capacity {
		c.remove(c.recent.Back())
	}
}

func (c *cache) remove(element *list.Element) {
	reply := c.recent.Remove(element).(*cached)
	delete(c.byURL, reply.url)
	c.size -= reply.size()
}
