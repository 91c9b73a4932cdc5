#!/usr/bin/env bash
# Records the evidence of the starting commit and of every run, into recordings/.
# The commands are read from the workflow, so they cannot differ from CI's.
# Needs Go, git, sha256sum and the network.
set -euo pipefail
export LC_ALL=C TZ=UTC GOWORK=off

example=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# record NAME runs the workflow's commands in that tree, and keeps what they write.
record() (
	echo "recording $1"
	cd "$scratch/trees/$1"
	export RUNNER_TEMP="$scratch/recordings/$1"
	mkdir -p "$RUNNER_TEMP"

	while read -r command; do
		# As in the workflow, tests may fail. Nothing else may.
		if ! bash -c "$command" </dev/null 2>"$scratch/log" && [[ $command != *" test "* ]]; then
			cat "$scratch/log" >&2
			echo "$1: this failed: $command" >&2
			exit 1
		fi
	done < <(sed -n 's/^ *run: //p' .github/workflows/ci.yml)

	if grep -rF -e "$scratch" -e "$(go env GOROOT)/" -e "$(go env GOMODCACHE)/" "$RUNNER_TEMP" >&2; then
		echo "$1: the lines above hold a local path" >&2
		exit 1
	fi
	# internal/rig/example computes the same digest, and refuses a stale recording.
	find .github/workflows src -type f | sort | xargs sha256sum | sha256sum | cut -d' ' -f1 >"$RUNNER_TEMP/inputs.sha256"
)

mkdir -p "$scratch/trees/start"
cp -R "$example"/{.github,docs,src} "$scratch/trees/start"
git -C "$scratch/trees/start" init --quiet
record start

for patch in "$example"/runs/*.patch; do
	name=$(basename "$patch" .patch)
	name=${name#*-}
	parent=$(sed -n 's/^Builds-On: //p' "$patch")
	cp -R "$scratch/trees/${parent:-start}" "$scratch/trees/$name"
	git -C "$scratch/trees/$name" -c core.autocrlf=false apply "$patch"
	record "$name"
done

rm -rf "$example/recordings"
mv "$scratch/recordings" "$example/recordings"
