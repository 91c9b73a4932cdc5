package payments

import (
	"crypto/rand"
	"encoding/json"
	"log"
	"net/http"
	"sync"
)

const maxOrderBytes = 4 << 10

// A Problem says why a request was refused.
type Problem struct {
	Message string `json:"message"`
}

// A Route is one operation. The server and the API description are both made
// from Routes.
type Route struct {
	Method, Path string
	Request      any         // a value of the body's type, or nil
	Responses    map[int]any // the same, for each status
	handle       func(*service, *http.Request) (status int, body any)
}

// Routes is the whole API.
var Routes = []Route{
	{
		Method:  http.MethodPost,
		Path:    "/payments",
		Request: Order{},
		Responses: map[int]any{
			http.StatusCreated:             Payment{},
			http.StatusBadRequest:          Problem{},
			http.StatusUnprocessableEntity: Problem{},
		},
		handle: (*service).create,
	},
	{
		Method: http.MethodGet,
		Path:   "/payments/{id}",
		Responses: map[int]any{
			http.StatusOK:       Payment{},
			http.StatusNotFound: Problem{},
		},
		handle: (*service).get,
	},
}

// NewHandler serves Routes, and keeps payments in memory.
func NewHandler() http.Handler {
	s := &service{payments: map[string]Payment{}}
	mux := http.NewServeMux()
	for _, route := range Routes {
		mux.HandleFunc(route.Method+" "+route.Path, func(w http.ResponseWriter, r *http.Request) {
			status, body := route.handle(s, r)
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status)
			if err := json.NewEncoder(w).Encode(body); err != nil {
				log.Printf("answering %s: %v", route.Path, err)
			}
		})
	}
	return http.MaxBytesHandler(mux, maxOrderBytes)
}

type service struct {
	mu       sync.Mutex
	payments map[string]Payment
}

func (s *service) create(r *http.Request) (int, any) {
	var order Order
	if err := json.NewDecoder(r.Body).Decode(&order); err != nil {
		return http.StatusBadRequest, Problem{Message: "the body must be an order in JSON"}
	}
	if err := order.validate(); err != nil {
		return http.StatusUnprocessableEntity, Problem{Message: err.Error()}
	}
	payment := Payment{ID: rand.Text(), Order: order}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.payments[payment.ID] = payment
	return http.StatusCreated, payment
}

func (s *service) get(r *http.Request) (int, any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	payment, ok := s.payments[r.PathValue("id")]
	if !ok {
		return http.StatusNotFound, Problem{Message: "no such payment"}
	}
	return http.StatusOK, payment
}
