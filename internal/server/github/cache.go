package github

import (
	"bytes"
	"io"
	"math"
	"net/http"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	// maxCacheBytes is for each installation.
	maxCacheBytes = 32 << 20
	// entryOverhead stands for the bookkeeping, so that tiny replies are bounded too.
	entryOverhead = 256
)

// A cache keeps the replies used last, with their ETags. The usual HTTP caches will not do:
// GitHub marks a reply as fresh for 60 seconds, and they would return it without asking.
type cache struct {
	capacity int

	mu    sync.Mutex
	size  int
	byURL *simplelru.LRU[string, *cachedReply]
}

type cachedReply struct {
	url, etag, link string
	body            []byte
}

func (c *cachedReply) size() int {
	return len(c.url) + len(c.etag) + len(c.link) + len(c.body) + entryOverhead
}

func newCache(capacity int) *cache {
	c := &cache{capacity: capacity}
	c.byURL, _ = simplelru.NewLRU(math.MaxInt, func(_ string, evicted *cachedReply) { c.size -= evicted.size() }) // only a limit below 1 is an error
	return c
}

// withETags makes each GET conditional, and turns a 304 into the 200 that it stands for.
func (c *cache) withETags(next roundTripper) roundTripper {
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
			resp.StatusCode, resp.ContentLength = http.StatusOK, int64(len(known.body))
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
			c.put(&cachedReply{url: req.URL.String(), etag: etag, link: resp.Header.Get("Link"), body: body})
		}
		return resp, nil
	}
}

func (c *cache) get(url string) *cachedReply {
	c.mu.Lock()
	defer c.mu.Unlock()
	reply, _ := c.byURL.Get(url)
	return reply
}

func (c *cache) put(reply *cachedReply) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.byURL.Remove(reply.url)
	if reply.size() > c.capacity {
		return
	}
	c.byURL.Add(reply.url, reply)
	for c.size += reply.size(); c.size > c.capacity; {
		c.byURL.RemoveOldest()
	}
}
