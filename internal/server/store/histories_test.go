package store

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestHistoriesAreWholeAndFollowTheDatabase(t *testing.T) {
	both(t, func(t *testing.T, s *Store) {
		save := func(minute int, r Run) {
			r.ID, r.Repository, r.CreatedAt = r.Head, big, noon.Add(time.Duration(minute)*time.Minute)
			must(t, s.SaveRun(t.Context(), r, nil, nil))
		}
		for minute, r := range []Run{
			{Head: "earlier", Number: 1}, {Head: "ended", Number: 2}, {Head: "early-preview", Number: 1, Preview: true},
			{Head: "first", Number: 1}, {Head: "preview", Number: 3, Preview: true}, {Head: "group", Number: 1, MergeGroup: true}, {Head: "last", Number: 4},
		} {
			save(minute-3, r)
		}
		heads := func(repository, limit int64) string {
			histories, cut, err := s.Histories(t.Context(), []int64{repository}, noon, limit)
			must(t, err)
			var list []string
			for _, history := range histories {
				var own []string
				for _, r := range history {
					own = append(own, r.Head)
				}
				list = append(list, strings.Join(own, ">"))
			}
			return fmt.Sprint(list, cut)
		}
		equal(t, heads(big, 4), "[last] true")
		equal(t, heads(big, 6), "[last earlier>first] false")
		equal(t, heads(big+1, 9), "[] false")

		save(-9, Run{Head: "late", Number: 4}) // from a replica whose clock is behind
		equal(t, heads(big, 9), "[late>last earlier>first] false")
		must(t, s.exec(t.Context(), `DELETE FROM runs WHERE id = 'earlier'`))
		equal(t, heads(big, 9), "[late>last first] false")
	})
}

func TestTheCacheKeepsOneHistoryOfAPullRequestAndBoundsItsRuns(t *testing.T) {
	c := newHistoryCache()
	state := func(number, runs int64) pullState { return pullState{pullKey: pullKey{big, number}, runs: runs} }
	has := func(number, runs int64) bool {
		_, ok := c.get(state(number, runs))
		return ok
	}
	c.put(state(1, 4), nil)
	c.put(state(1, 5), nil)
	c.put(state(2, maxCachedRuns-5), nil)
	equal(t, []bool{has(1, 4), has(1, 5), has(2, maxCachedRuns-5)}, []bool{false, true, true})
	c.put(state(3, 1), nil)
	equal(t, []bool{has(1, 5), has(2, maxCachedRuns-5), has(3, 1)}, []bool{false, true, true})
}
