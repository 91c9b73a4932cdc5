package allowlist_test

import "testing"

func TestHashesAndTLS(t *testing.T) {
	pip := func(text string) files { return files{"requirements.txt": text} }
	hashed, uv := pip("left==1.0 --hash=sha256:aa\nright==1 --hash=sha256:cc\n"), files{"uv.lock": uvLock}
	lock := func(entries ...string) files { return files{"package-lock.json": packageLock(entries...)} }
	left, right := swap(installed("left", "1.0.0", ""), "npm.example.com", npmDefault), installed("right", "1.0.0", "")
	tell(t, []story{
		{name: "respelled version", base: hashed, edit: pip("left==1.0.0 --hash=sha256:aa\n")},
		{name: "respelled, another hash", base: hashed, edit: pip("left==1.0.0 --hash=sha256:bb\n"), want: says("requirements.txt:1 left has another hash")},
		{name: "another build", base: hashed, edit: pip("left==1.0+cpu --hash=sha256:bb\n")},
		{name: "respelled with its file", base: uv, edit: files{"uv.lock": swap(uvLock, "1.0", "1.0.0", ":aa", ":bb")}, want: says("? uv.lock:2 left has none of the hashes")},
		{name: "another algorithm", base: hashed, edit: pip("left==1.0 --hash=sha512:bb\n"), want: says("? requirements.txt:1 left has none of the hashes")},
		{name: "one hash deleted", base: lock(left, right), edit: lock(swap(left, `, "integrity": "sha512-AAAA"`, ""), right), want: says("? package-lock.json:2 left has none of the hashes")},
		{name: "all hashes deleted", base: hashed, edit: pip("left==1.0\nright==1\n")},
		{name: "TLS lost", base: lock(left), edit: lock(swap(left, "https:", "http:")), want: says("package-lock.json:2 left comes from `http://")},
		{name: "TLS gained", base: lock(swap(left, "https:", "http:")), edit: lock(left)},
	})
}
