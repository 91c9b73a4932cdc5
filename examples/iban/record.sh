#!/usr/bin/env bash
# Records the evidence of the starting commit and of every run, into recordings/.
# Given names, it records only those.
# The commands are read from the workflow, so they cannot differ from CI's.
# Needs Go, git, sha256sum and the network.
set -euo pipefail
export LC_ALL=C TZ=UTC GOWORK=off GIT_CONFIG_GLOBAL=/dev/null

example=$(cd "$(dirname "$0")" && pwd)
wanted=" $* "
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# record NAME runs the workflow's commands in that tree, and keeps what they write.
record() (
	[[ $wanted == "  " || $wanted == *" $1 "* ]] || exit 0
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
	done < <(sed -n '/run: |$/d; s/^ *run: //p' .github/workflows/ci.yml)

	# The crossed runs are the workflow's one script of several lines. They move the tree, so they get a clone.
	script=$(sed -n '/run: |$/,/^$/s/^          //p' .github/workflows/ci.yml)
	git clone --quiet . "$scratch/crossed/$1"
	(cd "$scratch/crossed/$1" && BASE='HEAD^1' bash -ec "$script")

	if grep -rF -e "$scratch" -e "$(go env GOROOT)/" -e "$(go env GOMODCACHE)/" "$RUNNER_TEMP" >&2; then
		echo "$1: the lines above hold a local path" >&2
		exit 1
	fi
	# internal/rig/example computes the same digest, and refuses a stale recording.
	find .github/workflows src -type f | sort | xargs sha256sum | sha256sum | cut -d' ' -f1 >"$RUNNER_TEMP/inputs.sha256"
)

commit() {
	git -C "$scratch/trees/$1" add --all
	git -C "$scratch/trees/$1" -c user.name=Example -c user.email=example@example.com commit --quiet --message "$1"
}

# build NAME PARENT PATCH makes a tree from another, and records it.
build() {
	cp -R "$scratch/trees/$2" "$scratch/trees/$1"
	git -C "$scratch/trees/$1" apply "$3"
	commit "$1"
	record "$1"
}

# build_runs FOLDER PARENT builds the runs that start from a tree.
build_runs() {
	for patch in "$example/$1"/*.patch; do
		name=$(basename "$patch" .patch)
		parent=$(sed -n 's/^Builds-On: //p' "$patch")
		build "${name#*-}" "${parent:-$2}" "$patch"
	done
}

mkdir -p "$scratch/trees/start"
cp -R "$example"/{.github,docs,src} "$scratch/trees/start"
git -C "$scratch/trees/start" init --quiet
commit start
record start
build_runs runs start
build stricter start "$example/stricter.patch"
build_runs later stricter

[ $# -gt 0 ] || rm -rf "$example/recordings"
mkdir -p "$example/recordings"
for folder in "$scratch"/recordings/*; do
	rm -rf "$example/recordings/$(basename "$folder")"
	mv "$folder" "$example/recordings"
done
