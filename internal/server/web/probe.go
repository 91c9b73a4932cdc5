package web

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"time"

	"exitcheck/internal/judge/report"
	"exitcheck/text"
)

const (
	// A probe carries a random challenge in probeHeader. The answer has its signature there, and in pathHeader the path that arrived.
	probeHeader = "Exitcheck-Probe"
	pathHeader  = "Exitcheck-Path"

	probeTimeout = 8 * time.Second
	webhookPath  = "/webhook"
)

// signChallenge shows that an answer is from this server or one of its replicas, and not from another Exitcheck.
func (s *setUp) signChallenge(challenge string) string {
	mac := hmac.New(sha256.New, s.Secret)
	mac.Write([]byte("probe\x00" + challenge))
	return fmt.Sprintf("%x", mac.Sum(nil))
}

// answerProbe answers 200, since a proxy may replace an error with a page of its own.
func (s *setUp) answerProbe(w http.ResponseWriter, r *http.Request) {
	w.Header().Set(probeHeader, s.signChallenge(r.Header.Get(probeHeader)))
	w.Header().Set(pathHeader, r.URL.EscapedPath())
}

// probe posts to the webhook's address as GitHub would, and returns why that did not arrive here.
// Unless the reason is certain, GitHub may still get through: a network need not let a server call itself.
func (s *setUp) probe(ctx context.Context, publicURL string) (why report.Text, certain bool) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, publicURL+webhookPath, nil)
	if err != nil {
		return report.Text("The address cannot be called: " + text.Code(err.Error())), true
	}
	challenge := rand.Text()
	request.Header.Set(probeHeader, challenge)
	request.Close = true
	client := http.Client{Transport: s.Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	answer, err := client.Do(request)
	if err != nil {
		return unanswered(err), false
	}
	defer answer.Body.Close()

	signature, arrived := answer.Header.Get(probeHeader), answer.Header.Get(pathHeader)
	here := sameSecret(signature, s.signChallenge(challenge))
	switch target, err := answer.Location(); {
	case here && arrived == webhookPath:
		return "", false
	case here:
		return report.Text("A delivery would arrive here as " + text.Code(arrived) + " and not as `/webhook`. Take the path out of the public URL, or have your proxy remove it."), true
	case signature != "":
		return "This address leads to another Exitcheck server. Give the address of this one.", true
	case err == nil:
		shown := url.URL{Scheme: target.Scheme, Host: target.Host, Path: target.Path}
		return report.Text("It redirects to " + text.Code(shown.String()) + ", and GitHub follows no redirect. Give the final address, and let `/webhook` past any sign-in."), false
	case answer.StatusCode >= http.StatusBadGateway:
		return report.Text(fmt.Sprintf("A proxy answered %d. Check where it sends requests. A load balancer that goes by `/readyz` holds them back until set-up is done, and that does no harm.", answer.StatusCode)), false
	}
	return report.Text(fmt.Sprintf("Something else answered, with status %d. Check the address, and the rules of your proxy.", answer.StatusCode)), false
}

func unanswered(err error) report.Text {
	if name, ok := errors.AsType[*net.DNSError](err); ok && name.IsNotFound {
		return report.Text("DNS does not know " + text.Code(name.Name) + ". Check its spelling.")
	} else if certificate, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return report.Text("Its certificate is not trusted: " + text.Code(certificate.Err.Error()) + ". GitHub delivers only if it trusts the certificate.")
	} else if errors.Is(err, http.ErrSchemeMismatch) {
		return "It speaks plain HTTP. Put a proxy or a tunnel with HTTPS in front of the server."
	} else if errors.Is(err, context.DeadlineExceeded) {
		return report.Text(fmt.Sprintf("Nothing answered within %.0f seconds. Check the address and the firewall.", probeTimeout.Seconds()))
	}
	return report.Text("Nothing answered: " + text.Code(errors.Unwrap(err).Error()) + ". Check the address, and that your proxy or tunnel is running.")
}
