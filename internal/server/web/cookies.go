package web

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"time"
)

// A cookie keeps a value in a browser, which can neither read nor alter it.
// Any replica that has the secret can open it. The encryption is the standard library's AES-GCM.
type cookie[Value any] struct {
	name   string
	life   time.Duration
	secure bool
	sealer cipher.AEAD
}

type sealed[Value any] struct {
	Value   Value
	Expires time.Time
}

// newCookie gives each name a key of its own, so that no cookie can pass for another.
func newCookie[Value any](secret []byte, name string, life time.Duration, secure bool) cookie[Value] {
	key := sha256.Sum256(append([]byte(name+"\x00"), secret...))
	block, _ := aes.NewCipher(key[:])                // fails only for a key of another length
	sealer, _ := cipher.NewGCMWithRandomNonce(block) // fails only for another cipher
	if secure {
		name = "__Host-" + name // which a sibling domain cannot set
	}
	return cookie[Value]{name, life, secure, sealer}
}

func (c cookie[Value]) set(w http.ResponseWriter, value Value, now time.Time) error {
	data, err := json.Marshal(sealed[Value]{value, now.Add(c.life)})
	if err == nil {
		c.send(w, base64.RawURLEncoding.EncodeToString(c.sealer.Seal(nil, nil, data, nil)), int(c.life.Seconds()))
	}
	return err
}

func (c cookie[Value]) clear(w http.ResponseWriter) { c.send(w, "", -1) }

// send uses SameSite=Lax: the cookie comes with a link or a redirect from GitHub, but with no other site's form.
func (c cookie[Value]) send(w http.ResponseWriter, text string, seconds int) {
	http.SetCookie(w, &http.Cookie{Name: c.name, Value: text, Path: "/", MaxAge: seconds, HttpOnly: true, Secure: c.secure, SameSite: http.SameSiteLaxMode})
}

// get reports whether the request has the cookie, unaltered and not expired.
func (c cookie[Value]) get(r *http.Request, now time.Time) (value Value, ok bool) {
	sent, err := r.Cookie(c.name)
	if err != nil {
		return value, false
	}
	data, err := base64.RawURLEncoding.DecodeString(sent.Value)
	if err == nil {
		data, err = c.sealer.Open(nil, nil, data, nil)
	}
	var opened sealed[Value]
	if err != nil || json.Unmarshal(data, &opened) != nil || !now.Before(opened.Expires) {
		return value, false
	}
	return opened.Value, true
}

func sameSecret(a, b string) bool { return subtle.ConstantTimeCompare([]byte(a), []byte(b)) == 1 }
