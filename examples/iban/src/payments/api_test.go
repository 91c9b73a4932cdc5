package payments

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

const validOrder = `{"iban": "DE89370400440532013000", "cents": 1250, "currency": "EUR"}`

// call makes a request, checks the status, and returns the payment, if any.
func call(t *testing.T, api http.Handler, method, path, body string, want int) Payment {
	t.Helper()
	response := httptest.NewRecorder()
	api.ServeHTTP(response, httptest.NewRequest(method, path, strings.NewReader(body)))
	if response.Code != want {
		t.Fatalf("%s %s: status %d, want %d", method, path, response.Code, want)
	}
	var payment Payment
	if err := json.NewDecoder(response.Body).Decode(&payment); err != nil {
		t.Fatal(err)
	}
	return payment
}

func TestPaymentCanBeReadBack(t *testing.T) {
	api := NewHandler()
	created := call(t, api, "POST", "/payments", validOrder, http.StatusCreated)
	if got := call(t, api, "GET", "/payments/"+created.ID, "", http.StatusOK); got != created {
		t.Errorf("read %+v, want %+v", got, created)
	}
}

// Clients match payments to their own records by this text.
func TestIBANIsKeptAsWritten(t *testing.T) {
	const printed = "DE89 3704 0044 0532 0130 00"
	order := `{"iban": "` + printed + `", "cents": 1250, "currency": "EUR"}`
	payment := call(t, NewHandler(), "POST", "/payments", order, http.StatusCreated)
	if payment.Order.IBAN != printed {
		t.Errorf("IBAN is %q, want %q", payment.Order.IBAN, printed)
	}
}

func TestAmountMustBePositive(t *testing.T) {
	order := strings.Replace(validOrder, "1250", "0", 1)
	call(t, NewHandler(), "POST", "/payments", order, http.StatusUnprocessableEntity)
}

func TestCurrencyMustBeEuro(t *testing.T) {
	order := strings.Replace(validOrder, "EUR", "USD", 1)
	call(t, NewHandler(), "POST", "/payments", order, http.StatusUnprocessableEntity)
}

func TestMalformedOrderIsABadRequest(t *testing.T) {
	call(t, NewHandler(), "POST", "/payments", "{", http.StatusBadRequest)
}

func TestUnknownPaymentIsNotFound(t *testing.T) {
	call(t, NewHandler(), "GET", "/payments/unknown", "", http.StatusNotFound)
}
