package allowlist_test

import "testing"

func TestHashesAndTLS(t *testing.T) {
	pip := func(text string) files { return files{"requirements.txt": text} }
	hashed, uv := pip("left==1.0 --hash=sha256:aa\nright==1 --hash=sha256:cc\n"), files{"uv.lock": uvLock}
	lock := func(entries ...string) files { return files{"package-lock.json": packageLock(entries...)} }
	left, right := swap(installed("left", "1.0.0", ""), "npm.example.com", npmDefault), installed("right", "1.0.0", "")
	npm := with(lock(left), files{"package.json": packageJSON("", "")})
	const neededSum, unusedSum = "example.org/old/lib v1.5.0/go.mod h1:a=\n", "example.org/old/lib v1.0.0/go.mod h1:b=\n"
	sums := files{"go.mod": goMod, "go.sum": neededSum + unusedSum}
	tell(t, []story{
		{name: "respelled version", base: hashed, edit: pip("left==1.0.0 --hash=sha256:aa\n")},
		{name: "respelled, another hash", base: hashed, edit: pip("left==1.0.0 --hash=sha256:bb\n"), want: says("requirements.txt:1 left has another hash")},
		{name: "another build", base: hashed, edit: pip("left==1.0+cpu --hash=sha256:bb\n")},
		{name: "respelled with its file", base: uv, edit: files{"uv.lock": swap(uvLock, "1.0", "1.0.0", ":aa", ":bb")}, want: says("? uv.lock:2 left has none of the hashes")},
		{name: "another algorithm", base: hashed, edit: pip("left==1.0 --hash=sha512:bb\n"), want: says("? requirements.txt:1 left has none of the hashes")},
		{name: "one hash deleted", base: lock(left, right), edit: lock(swap(left, `, "integrity": "sha512-AAAA"`, ""), right), want: says("? package-lock.json:2 left has none of the hashes")},
		{name: "all hashes deleted", base: hashed, edit: pip("left==1.0\nright==1\n"), want: says("? requirements.txt:0 requirements.txt loses all its hashes")},
		{name: "an upgrade without hashes", base: hashed, edit: pip("left==1.1\nright==1 --hash=sha256:cc\n"), want: says("? requirements.txt:1 left has none of the hashes")},
		{name: "a hashed file gives way to a plain one", base: hashed, edit: files{"requirements.txt": gone, "pyproject.toml": pyproject}, want: says("? requirements.txt:0")},
		{name: "the last dependency goes", base: npm, edit: files{"package.json": "{}", "package-lock.json": `{"lockfileVersion": 3, "packages": {}}`}},
		{name: "the lock is deleted", base: npm, edit: files{"package-lock.json": gone}, want: says("? package-lock.json:0 package-lock.json loses all its hashes")},
		{name: "a workspace's lock is deleted", base: with(npm, files{"package.json": `{"workspaces": ["p/*"]}`}), edit: files{"package-lock.json": gone}, want: says("? package-lock.json:0")},
		{name: "an entry is deleted", base: with(npm, lock(left, right)), edit: lock(right), want: says("? package-lock.json:0 left has none of the hashes")},
		{name: "the project is deleted", base: with(npm, files{"README.md": ""}), edit: files{"package.json": gone, "package-lock.json": gone}},
		{name: "the project moves without its lock", base: npm, edit: files{"package.json": gone, "package-lock.json": gone, "web/package.json": npm["package.json"]}, want: says("? package-lock.json:0")},
		{name: "Cargo", base: files{"Cargo.lock": cargoLock}, edit: files{"Cargo.lock": swap(cargoLock, `checksum = "aa"`, "")}, want: says("? Cargo.lock:0")},
		{name: "Cargo's workspace keeps a name that no member uses", base: files{"Cargo.toml": "[workspace.dependencies]\nleft = '1'\n", "Cargo.lock": cargoLock}, edit: files{"Cargo.lock": "[[package]]\nname = 'app'\n"}},
		{name: "Bundler", base: files{"Gemfile.lock": gemfileLock}, edit: files{"Gemfile.lock": swap(gemfileLock, " sha256=aa", "")}, want: says("? Gemfile.lock:0")},
		{name: "a sum that is needed", base: sums, edit: files{"go.sum": unusedSum}, want: says("? go.sum:0 example.org/old/lib has none of the hashes")},
		{name: "go.sum is deleted", base: sums, edit: files{"go.sum": gone}, want: says("? go.sum:0 go.sum loses all")},
		{name: "go.sum is tidied", base: sums, edit: files{"go.sum": neededSum}},
		{name: "a lock that is not read is deleted", base: files{"Pipfile": "", "Pipfile.lock": ""}, edit: files{"Pipfile.lock": gone}, want: says("? Pipfile.lock:0")},
		{name: "and its project with it", base: files{"Pipfile": "", "Pipfile.lock": "", "README.md": ""}, edit: files{"Pipfile.lock": gone, "Pipfile": gone}},
		{name: "TLS lost", base: lock(left), edit: lock(swap(left, "https:", "http:")), want: says("package-lock.json:2 left comes from `http://")},
		{name: "TLS gained", base: lock(swap(left, "https:", "http:")), edit: lock(left)},
	})
}
