package stream

import (
	"io"
	"strings"
	"testing"
)

func TestLimitOnSize(t *testing.T) {
	_, err := io.ReadAll(&meter{name: "test report", source: strings.NewReader("<testsuite/>"), total: maxBytes})
	if err == nil || !strings.Contains(err.Error(), "the test report is larger than the limit of 1 GiB") {
		t.Errorf("got %v", err)
	}
}
