package githubtest

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	redeliveryWindow = 3 * 24 * time.Hour
	cursorPrefix     = "v1_"
)

func (s *Server) listDeliveries(q *request) reply {
	newest := s.lastID
	if cursor := q.query("cursor"); cursor != "" {
		var err error
		if newest, err = strconv.ParseInt(strings.TrimPrefix(cursor, cursorPrefix), 10, 64); err != nil {
			return errorReply(http.StatusBadRequest, "Invalid cursor")
		}
	}
	oldest, status := s.clock.now().Add(-redeliveryWindow), q.query("status")
	listed := filter(reversed(s.hook.log), func(d Delivery) bool {
		return d.ID <= newest && !d.at.Before(oldest) && (status == "" || status == d.outcome())
	})
	size := min(q.pageSize(), len(listed))
	answer := jsonReply(http.StatusOK, objects(listed[:size], Delivery.json))
	if size < len(listed) {
		answer.header.Set("Link", q.link("next", "cursor", fmt.Sprint(cursorPrefix, listed[size].ID)))
	}
	return answer
}

// logged returns what GitHub's log says of an attempt. It gives a status code even where nobody answered.
func (d Delivery) logged() (code int, status string) {
	switch d.Status / 100 {
	case 0:
		return http.StatusBadGateway, "failed to connect to host"
	case 2:
		return d.Status, "OK"
	}
	return d.Status, fmt.Sprint("Invalid HTTP Response: ", d.Status)
}

// outcome is for the status filter.
func (d Delivery) outcome() string {
	if code, _ := d.logged(); code >= http.StatusBadRequest {
		return "failure"
	}
	return "success"
}

func (d Delivery) json() object {
	code, status := d.logged()
	return object{
		"id": d.ID, "guid": d.GUID, "delivered_at": d.at, "redelivery": d.Redelivery, "duration": 0.1,
		"status": status, "status_code": code, "event": d.Event, "action": orNull(d.Action), "throttled_at": nil,
		"installation_id": orNull(d.message.installation), "repository_id": orNull(d.message.repository),
	}
}

func (s *Server) redeliver(q *request) reply {
	id := q.id("delivery_id")
	index := slices.IndexFunc(s.hook.log, func(d Delivery) bool { return d.ID == id })
	if index < 0 {
		return notFound()
	}
	again := *s.hook.log[index].message
	if s.clock.now().Sub(again.created) > redeliveryWindow {
		return invalid("The delivery is too old to be sent again.")
	}
	again.redelivery = true
	s.dispatch(&again)
	return jsonReply(http.StatusAccepted, object{})
}
