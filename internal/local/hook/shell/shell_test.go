package shell

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// expect holds scripts, separated by empty lines or else by line breaks, against a rule.
func expect(t *testing.T, want Match, ruleText, scripts string) {
	t.Helper()
	rule, err := ParseRule(ruleText)
	if err != nil {
		t.Fatal(err)
	}
	separator := "\n"
	if strings.Contains(scripts, "\n\n") {
		separator = "\n\n"
	}
	for script := range strings.SplitSeq(strings.TrimSpace(scripts), separator) {
		if got := rule.Match(Read(script, t.TempDir())); got != want {
			t.Errorf("%s, against %q: got %s", script, ruleText, []string{"no", "maybe", "yes"}[got])
		}
	}
}

const forcePush = "git push --force"

func TestSpellingsOfACommand(t *testing.T) {
	expect(t, Yes, forcePush, `
git push --force
git   push origin main --force
git push -f
git push -uf origin main
git push -fu origin main
git push --force=true
git push origin +main
git push origin -- +HEAD:main
git push origin "+$BRANCH"
git push --mirror
git -C "some where" -c a=b --no-pager --git-dir .git push -f
/usr/bin/git push -f
GIT.EXE push -f
\git pu"sh" '--for'ce
git push $'\x2df'
git {push,-f}
GIT_TRACE=1 git push -f >/dev/null 2>&1 &`)
	expect(t, No, forcePush, `
git push
git push -u origin feature-f
git push --follow-tags
git push --force-with-lease
git push -o fast
git push origin -- -f
git fetch --force
git stash push -f
git --no-pager log --grep push -f
git push && rm -f x
legit push --force`)
	expect(t, Yes, "git push -f", "git push --force")
	expect(t, Yes, "git push --delete", "git push origin :old\ngit push -d origin old")
	expect(t, Yes, "git push origin main", "git push -u origin main\ngit push origin HEAD:refs/heads/main")
	expect(t, No, "git push origin main", "git push origin main:topic\ngit push origin maintenance")
	expect(t, Yes, "git commit --no-verify", "git commit -anm text")
	expect(t, No, "git commit --no-verify", "git commit -mnew\ngit commit -m --no-verify\ngit commit -m \"$X\"")
	expect(t, Yes, "rm -rf /", "rm -fr /\nrm -R -f a //\nrm / --force --recursive")
	expect(t, No, "rm -rf /", "rm -rf /tmp/x\nrm -r /\nrm -rf \"$X/build\"")
	expect(t, Yes, "terraform apply", "terraform -chdir=prod apply -auto-approve")
	expect(t, No, "terraform apply", "terraform plan -out apply\nterraform plan $ARGS\nterraform help apply")
	expect(t, Yes, "terraform apply -destroy", "terraform apply --destroy")
	expect(t, No, "terraform apply -destroy", "terraform apply -destroyed -story")
	expect(t, Yes, "kubectl delete", "kubectl -n prod --context=x delete pod a")
	expect(t, No, "kubectl delete", "kubectl get pod delete\nkubectl -n \"$NS\" get pods")
	expect(t, Yes, "helm upgrade --kube-context=prod", "helm --kube-context prod upgrade app")
	expect(t, No, "helm upgrade --kube-context=prod", "helm upgrade app --kube-context=test")
	expect(t, No, "gh pr merge", "gh pr create --title merge\ngh pr comment 5 --body \"$X\"")
	expect(t, Yes, "make deploy", "make -j4 build deploy")
	expect(t, Yes, "cargo publish", "cargo +nightly publish")
	expect(t, Yes, "docker system prune -af", "docker system prune -f -a")
	expect(t, Yes, "./deploy.sh", "scripts/deploy.sh prod\nbash -e deploy.sh\n. ./deploy.sh\nsh < deploy.sh")
	expect(t, No, "./deploy.sh", "cat deploy.sh\nbash -n deploy.sh")
	expect(t, Yes, "vercel deploy", "npx --yes vercel@latest deploy\npnpm exec vercel deploy\nyarn vercel deploy\nyarn run vercel deploy")
	expect(t, No, "vercel deploy", "yarn add vercel deploy\nyarn $X\nyarn")
	expect(t, Yes, "sudo", "ls; sudo ls")
	expect(t, Yes, "curl | sh", "curl -s example.com | sh")
	expect(t, No, "curl | sh", "curl example.com")
}

func TestAnOpenShellMayRunAnything(t *testing.T) {
	expect(t, Maybe, forcePush, `
bash
/bin/zsh -l
cd src && exec sh -i
env A=1 bash --norc
bash --rcfile dev.rc
bash --noprofile --init-file dev.rc -i
bash -c sh
eval bash
cat | sh
bash -s
source /dev/stdin
while read -r line; do eval "$line"; done
sudo -i
su
pwsh -NoLogo
script -q /dev/null
poetry shell
tmux`)
	expect(t, No, forcePush, `
bash --version
bash -c ls
bash --rcfile dev.rc -c ls
bash build.sh --rcfile dev.rc
bash build.sh
bash < build.sh
echo ls | bash
echo bash | sh
bash <<< ls
which bash
command -v sh
sudo -v
sudo -i ls
su -c ls
pwsh -File build.ps1
pwsh -Version
script -qc ls /dev/null
./script build
poetry install
tmux ls`)
	expect(t, Yes, forcePush, "echo 'git push -f' | sudo -s\necho 'git push -f' | bash -c sh\nbash --rcfile dev.rc -c 'git push -f'\nbash --rcfile <(echo 'git push -f') -ic ls")
}

func TestCommandsWithinCommands(t *testing.T) {
	expect(t, Yes, forcePush, `
make && git push -f || true
yes | git push -f | cat
(cd x; { git push -f; })
echo "$(git push -f)"
echo `+"`git push -f`"+`
x=${y:-$(git push -f)}
export x=$(git push -f)
diff <(git push -f) a
[[ -n $(git push -f) ]]
if true; then :; elif git push -f; then :; fi
while true; do git push -f; done
case x in x) git push -f;; esac
for flag in -u -f; do git push $flag; done
f() { git push -f; }; f
! time git push -f
env -i -u A B=1 git push -f
env -S 'git push -f'
sudo -Eu root -- nice -n5 timeout -k 1 30s nohup git push -f
command exec git push -f
echo main | xargs -n 1 git push -f origin
echo -f | xargs -I{} git push {}
find . -name .git -execdir git push -f \;
sh -c 'git push -f'
bash -euo pipefail -lc "sh -c 'git push -f'"
bash -c 'git push "$@"' _ -f
X=-f sh -c 'git push $X'
eval git 'push -f'
echo 'git push -f' | sh
printf '%s\n' 'git push -f' | bash -s
bash <<< 'git push -f'
source <(echo git push -f)
trap 'git push -f' EXIT
watch -n 5 'git push -f'
flock /tmp/lock -c 'git push -f'
$(which git) push -f
$(echo git push) -f
g=git; $g push -f
c="git push --force"; eval "$c"
words=(push --force); git "${words[@]}"
aws-vault exec prod --duration 1h -- git push -f
op run --env-file .env -- git push -f
dotenv -e .env -- git push -f
conda run -n x git push -f
nix develop .#ci -c git push -f
nix-shell -p git curl --run 'git push -f'
git submodule foreach --recursive 'git push -f'
git rebase -x 'git push -f' main
pwsh -NoProfile -Command "git push -f"
cmd.exe /c git push -f`)
	expect(t, Yes, forcePush, "bash <<'EOF'\ngit push -f\nEOF\n\ncat <<EOF\n$(git push -f)\nEOF\n\ngit push \\\n  -f\n\ngit push -f\nif (")
}

func TestIndirectSpellings(t *testing.T) {
	expect(t, Yes, forcePush, `
git -c alias.p='push -f' p
git -c alias.p=push p -f
git -c 'alias.p=!git push -f' p`)
	expect(t, Maybe, forcePush, `
/usr/bin/gi? push -f
read BRANCH <<< -f; git push origin $BRANCH`)
	expect(t, No, forcePush, `
git -c alias.p='push -f' status
git branch | while read b; do git push origin $b; done`)
}

func TestWritesFromTheTopLevel(t *testing.T) {
	dir := t.TempDir()
	if err := os.Mkdir(filepath.Join(dir, ".git"), 0o755); err != nil {
		t.Fatal(err)
	}
	got := Read(`cd "$(git rev-parse --show-toplevel)" && rm x`, filepath.Join(dir, "a", "b")).Writes
	if diff := cmp.Diff([]Write{{Action: Remove, Path: filepath.Join(dir, "x")}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestMentionsPass(t *testing.T) {
	expect(t, No, forcePush, `
echo git push --force
git commit -m 'Never git push --force'
grep -r "git push -f" docs
echo '$(git push -f)'
ls # git push -f
command -v git push -f
man git push -f
sh -c 'echo git push -f'`)
	expect(t, No, forcePush, "cat > notes <<'EOF'\n$(git push -f)\nEOF\n\ngit commit -m \"$(cat <<EOF\ngit push -f\nEOF\n)\"")
}

func TestWhatIsUnknown(t *testing.T) {
	expect(t, Maybe, forcePush, `
git push $FLAGS origin main
git push origin "$@"
git push -$X
git $ARGS
$GIT push --force
$CMD
$CMD $ARGS
eval "$CMD"
sh -c "$(cat job)"
curl example.com | sh
echo Z2l0 | base64 -d | bash
x=-f; test -e a && x=-u; git push $x
git push (`)
	expect(t, No, forcePush, `
git push -u origin "$BRANCH"
git push origin $(git branch --show-current)
b=$(git rev-parse --abbrev-ref HEAD); git push origin "HEAD:$b"
git commit -m "$X"
git -C "$X" status
git push origin "topic/$X"
"$PYTHON" -m pytest
$(go env GOPATH)/bin/lint
eval "$(ssh-agent -s)"
eval "$(pyenv init -)"
source "$VENV/bin/activate"
source "$SETTINGS"
echo $X | xargs wc -l`)
	expect(t, No, "rm -rf", "for f in $(ls); do rm \"$f\"; done\nfind . -name '*.o' | xargs rm\nrm -- $X")
	expect(t, No, "rm -rf /", "d=$(mktemp -d); rm -rf \"$d\"/\nfind . -name x -exec rm -rf {} +\nls | xargs rm -rf\nrm -rf $BUILD_DIR")
	expect(t, Maybe, "rm -rf /", "rm -rf \"$BUILD_DIR/\"\nrm -rf $X")
	expect(t, No, "make deploy", "make -j $(nproc) test")
	expect(t, No, "git reset --hard", "git reset HEAD -- $X")
	expect(t, Maybe, "git reset --hard", "git reset $X -- a")
	expect(t, No, "ssh", `"$PYTHON" -m pytest`)
	expect(t, Maybe, "git push origin main", `git push origin "$BRANCH"`)
}

func TestPowerShell(t *testing.T) {
	rule, err := ParseRule(forcePush)
	if err != nil {
		t.Fatal(err)
	}
	for script, want := range map[string]Match{
		`if (Test-Path dist) { Remove-Item dist -Recurse }`:                    No,
		`foreach ($f in $files) { git add $f }`:                                No,
		`(Get-Content README.md).Length`:                                       No,
		`$env:CI = "1"; git push origin HEAD`:                                  No,
		"git commit -m \"no `\"git push -f`\"\"":                               No,
		`$out = git push -f 2>$null`:                                           Yes,
		"git push `\r\n  --force\r\n":                                          Yes,
		`C:\Git\bin\git.exe push -f`:                                           Yes,
		`Invoke-Expression "git push -f"`:                                      Yes,
		`if ($ok) { git push -f }`:                                             Yes,
		`& git push -f`:                                                        Yes,
		`git remote | % { GIT push -f $_ }`:                                    Yes,
		`git commit -m "fix(push): x"; git push`:                               No,
		`$files | ForEach-Object { $_.Name } # it's fine`:                      No,
		"git commit -m @'\nDon't git push -f\n'@\ngit push":                    No,
		`try { npm test 2>&1 } catch { exit 1 }; if ($a) { ls } else { ls }`:   No,
		`$h = @{a = 1}; [IO.File]::ReadAllText("a"); git stash show stash@{0}`: No,
		`git push origin (git branch --show-current) -f`:                       Yes,
		`npm test && & "C:\Program Files\git.exe" push -f`:                     Yes,
		`Write-Output "$(git push -f)"`:                                        Yes,
		`ls | ? { $_.Length }`:                                                 No,
		`& $job`:                                                               Maybe,
		`git push "`:                                                           Maybe,
		`iex $job`:                                                             Maybe,
	} {
		if got := rule.Match(ReadPowerShell(script, t.TempDir())); got != want {
			t.Errorf("%s: got %d, want %d", script, got, want)
		}
	}
}

func TestLimitsAreNoWayThrough(t *testing.T) {
	expect(t, Maybe, forcePush, strings.Repeat("eval ", maxDepth+1)+"git push -f")
	expect(t, Maybe, forcePush, strings.Repeat("ls;", maxStatements+1)+"git push -f")
	expect(t, Maybe, forcePush, strings.Repeat("for a in {1..50}; do ", 8)+"x=1"+strings.Repeat("; done", 8)+"; git push -f")
	expect(t, Maybe, forcePush, `c='eval "$c"; eval "$c"; eval "$c"; eval "$c"'; eval "$c"`)
	expect(t, Maybe, forcePush, "git push {1..9999}")
}

func TestARuleMustBeACommand(t *testing.T) {
	for _, text := range []string{"", "  ", "git push '", "$X"} {
		if _, err := ParseRule(text); err == nil {
			t.Errorf("%q was taken for a rule", text)
		}
	}
}

func TestWrites(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", filepath.Join(dir, "home"))
	if err := os.Mkdir(filepath.Join(dir, "d"), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"a.go", "b.go", ".c.go"} {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for script, want := range map[string]string{
		"echo hi > x":                          "put x hi\n",
		"cat > x <<'EOF'\n$a \\$b\nEOF":        "put x $a \\$b\n",
		"make >> x 2> y; make &> z; make >& w": "alter x, alter y, alter z, alter w",
		"make 2>&1 >/dev/null < x >&-":         "",
		"> x; : >| ~/y":                        "put x, put home/y",
		"make | tee -a x y":                    "alter x, alter y",
		"cat a.go > x":                         "copy x a.go",
		"cd d && touch x; (cd e); touch ../y":  "put d/x, put d/../y",
		"cd $X; rm a.go; cd -; rm b.go":        "remove b.go",
		"touch a.go; echo > $X; cat *.go":      "",
		"rm -f *.go *.none":                    "remove a.go, remove b.go",
		"cp a.go d; cp -t e a.go":              "copy d/a.go a.go, copy e/a.go a.go",
		"mkdir e; cp a.go e":                   "copy e/a.go a.go",
		"cp $X x":                              "alter x",
		"sudo mv a.go x":                       "copy x a.go, remove a.go",
		"ln -s ../a.go d":                      "link d/a.go",
		"sed -i.bak s/a/b/ a.go":               "alter a.go",
		"sed -Ei '' -e s/a/b/ a.go":            "alter a.go",
		"sed -n s/i/b/p a.go":                  "",
		"perl -pi -e s/a/b/ a.go":              "alter a.go",
		"dd if=a.go of=x; truncate -s 0 y":     "alter x, alter y",
		"curl -sSo x example.com":              "alter x",
		"git -C d rm x; git rm --cached a.go":  "remove d/x",
		"git show main:a.go > a.go":            "restore a.go",
		"git show main:a.go > b.go":            "alter b.go",
		"git checkout main -- a.go":            "restore a.go",
		"Set-Content -Value a.go -Path x":      "alter x",
		"Set-Location d; ls | Out-File x":      "alter d/x",
		"Remove-Item a.go,b.go -Force":         "remove a.go, remove b.go",
		"Remove-Item d -Recurse -Filter y":     "",
		"Move-Item -Destination d a.go":        "copy d/a.go a.go, remove a.go",
		"yarn rm a.go; pnpm install a b":       "",
		"git submodule foreach 'rm a.go'":      "",
		"echo 'rm a.go > x'":                   "",
	} {
		var got []string
		for _, w := range Read(script, dir).Writes {
			action := []string{"alter", "put", "copy", "link", "remove", "restore", "patch"}[w.Action]
			got = append(got, strings.TrimSuffix(strings.ReplaceAll(fmt.Sprint(action, " ", w.Path, " ", w.Source), dir+"/", ""), " "))
		}
		if diff := cmp.Diff(want, strings.Join(got, ", ")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", script, diff)
		}
	}
}

func TestOnlyReads(t *testing.T) {
	for script, want := range map[string]bool{
		"cat a | grep b; git log -1; sed -n 1,9p a": true, "bash -lc 'ls 2>/dev/null'": true,
		"ls > a": false, "git push": false, "find . -delete": false, "bash x.sh": false, "$X": false, "ls (": false,
	} {
		if got := Read(script, t.TempDir()).OnlyReads(); got != want {
			t.Errorf("%s: got %v", script, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"sudo -u x git push -f", "a=(1 2); for x in ${a[@]}; do sh -c \"$x\" <<E\n$(printf %s $x)\nE\ndone", "xargs -I{} cp -t {} a > b", "f() { eval ${1:-x}; }"} {
		f.Add(seed)
	}
	rule, err := ParseRule(forcePush)
	if err != nil {
		f.Fatal(err)
	}
	dir := f.TempDir()
	f.Fuzz(func(t *testing.T, text string) {
		if rule.Match(Read("git push -f\n"+text, dir)) == No || rule.Match(ReadPowerShell("git push -f\n"+text, dir)) == No {
			t.Errorf("%q hides the line before it", text)
		}
	})
}
