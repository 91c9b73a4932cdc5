// Package payments is an HTTP API that takes orders for credit transfers.
package payments

import "errors"

// An Order asks for money to be sent to an account.
type Order struct {
	IBAN     string `json:"iban"`
	Cents    int64  `json:"cents"`
	Currency string `json:"currency"`
}

// A Payment is an order that was accepted.
type Payment struct {
	ID    string `json:"id"`
	Order Order  `json:"order"`
}

// validate says why the order cannot be paid, in words for the client.
func (o Order) validate() error {
	if o.Cents <= 0 {
		return errors.New("cents must be positive")
	}
	if o.Currency != "EUR" {
		return errors.New("currency must be EUR")
	}
	return nil
}
