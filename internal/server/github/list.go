package github

import (
	"errors"
	"fmt"

	gh "github.com/google/go-github/v66/github"
)

const (
	perPage  = 100
	maxPages = 1000

	// maxListBytes bounds the pages of one list together. Anyone can add to a list of comments or of reviews.
	maxListBytes = 256 << 20
)

// A pageFunc fetches one page of a list. It may change the size of the pages.
type pageFunc[T any] func(page *gh.ListOptions) ([]T, *gh.Response, error)

// walk passes each item of a list to visit, until the list ends or visit returns false. go-github v66 has no pager.
func walk[T any](fetch pageFunc[T], visit func(T) (more bool)) error {
	page := gh.ListOptions{PerPage: perPage}
	var size int64
	for number := 1; ; number++ {
		items, resp, err := fetch(&page)
		if items, err = read(items, resp, err); number > 1 && errors.Is(err, ErrNotFound) {
			// It is not wrapped, because callers take ErrNotFound for an empty list.
			return fmt.Errorf("the list vanished while it was being read: %s", err.Error())
		} else if err != nil {
			return err
		}
		if size += resp.ContentLength; size > maxListBytes {
			return errorIn(resp, fmt.Errorf("the list is %w", &TooLarge{Limit: maxListBytes}))
		}
		for _, item := range items {
			if !visit(item) {
				return nil
			}
		}
		page.Page = resp.NextPage
		if page.Page == 0 && len(items) > 0 && len(items) == page.PerPage {
			// A full last page keeps its ETag when the list grows past it, so its cached Link header may be stale.
			page.Page = number + 1
		}
		if page.Page == 0 {
			return nil
		} else if number == maxPages {
			return errorIn(resp, fmt.Errorf("the list is longer than the limit of %d pages", maxPages))
		}
	}
}

// list reads a whole list, and converts each item.
func list[T, Converted any](fetch pageFunc[T], convert func(T) Converted) (all []Converted, err error) {
	err = walk(fetch, func(item T) bool {
		all = append(all, convert(item))
		return true
	})
	if err != nil {
		return nil, err
	}
	return all, nil
}
