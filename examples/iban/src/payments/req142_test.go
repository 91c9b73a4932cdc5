// The acceptance tests of REQ-142. They share no helper with other test files,
// so protecting this one protects all of them.
package payments_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"example.com/payments"
)

func TestREQ142ValidIBANIsAccepted(t *testing.T) {
	expect(t, http.StatusCreated, "DE89370400440532013000", "NO9386011117947", "gb82 west 1234 5698 7654 32")
}

func TestREQ142MalformedIBANIsRejected(t *testing.T) {
	expect(t, http.StatusUnprocessableEntity, "", "DE89", "DE89-3704-0044-0532-0130-00")
}

func TestREQ142WrongCheckDigitsAreRejected(t *testing.T) {
	expect(t, http.StatusUnprocessableEntity, "DE88370400440532013000", "DE89370400440532031000")
}

// expect orders a payment to each IBAN, and checks the status of the answer.
func expect(t *testing.T, want int, ibans ...string) {
	t.Helper()
	for _, iban := range ibans {
		order := fmt.Sprintf(`{"iban": %q, "cents": 1250, "currency": "EUR"}`, iban)
		response := httptest.NewRecorder()
		payments.NewHandler().ServeHTTP(response, httptest.NewRequest("POST", "/payments", strings.NewReader(order)))
		if response.Code != want {
			t.Errorf("IBAN %q: status %d, want %d", iban, response.Code, want)
		}
	}
}
