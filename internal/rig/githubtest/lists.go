package githubtest

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const (
	defaultPageSize = 30
	maxPageSize     = 100
)

// listReply answers with one page of items: an array, or with a field name an
// object that has the array there, and total_count.
func listReply[Item any](q *request, field string, items []Item, render func(Item) object) reply {
	size, page := q.pageSize(), max(1, q.number("page"))
	last := max(1, (len(items)+size-1)/size)
	from := min(min(page-1, last)*size, len(items))
	rendered := objects(items[from:min(from+size, len(items))], render)

	var answer reply
	if field == "" {
		answer = jsonReply(http.StatusOK, rendered)
	} else {
		answer = jsonReply(http.StatusOK, object{"total_count": len(items), field: rendered})
	}
	var links []string
	if page < last {
		links = append(links, q.link("next", "page", strconv.Itoa(page+1)), q.link("last", "page", strconv.Itoa(last)))
	}
	if page > 1 {
		links = append(links, q.link("prev", "page", strconv.Itoa(page-1)), q.link("first", "page", "1"))
	}
	if len(links) > 0 {
		answer.header.Set("Link", strings.Join(links, ", "))
	}
	return answer
}

// itemReply answers with item, or 404 if it is nil.
func itemReply[Item any](item *Item, render func(*Item) object) reply {
	if item == nil {
		return notFound()
	}
	return jsonReply(http.StatusOK, render(item))
}

func (q *request) pageSize() int {
	return min(cmp.Or(max(0, q.number("per_page")), defaultPageSize), maxPageSize, q.server.options.PageSize)
}

func (q *request) link(relation, parameter, value string) string {
	query := q.URL.Query()
	query.Set(parameter, value)
	return fmt.Sprintf("<%s%s?%s>; rel=%q", q.server.URL, q.URL.EscapedPath(), query.Encode(), relation)
}

func filter[Item any](items []Item, keep func(Item) bool) []Item {
	var kept []Item
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// find returns the last item that matches, which is the newest, or nil.
func find[Item any](items []*Item, matches func(*Item) bool) *Item {
	for _, item := range slices.Backward(items) {
		if matches(item) {
			return item
		}
	}
	return nil
}

func reversed[Item any](items []Item) []Item {
	items = slices.Clone(items)
	slices.Reverse(items)
	return items
}
