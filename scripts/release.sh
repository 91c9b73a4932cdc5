#!/usr/bin/env bash
# Builds a release: one archive for each target, and a file of their checksums.
# The same sources, version and Go release give the same bytes.
set -euo pipefail

all=(linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64)

fail() {
  printf 'release.sh: %s\n' "$1" >&2
  cat >&2 <<USAGE
usage: scripts/release.sh [-o DIR] VERSION [OS/ARCH...]
  -o DIR   where to put the archives (default: dist, in the checkout)
  VERSION  such as 1.2.3 or v1.2.3-rc.1
  OS/ARCH  some of, and by default all of: ${all[*]}
USAGE
  exit 2
}

root=$(cd "$(dirname "$0")/.." && pwd)
out=$root/dist
while getopts :o: option; do
  [[ $option == o ]] || fail "the one option is -o DIR"
  out=$OPTARG
done
shift $((OPTIND - 1))

(($#)) || fail "the version is missing"
version=${1#v}
[[ $version =~ ^[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?$ ]] || fail "\"$1\" is not a version"
shift
(($#)) || set -- "${all[@]}"
for target; do
  [[ $target != *" "* && " ${all[*]} " == *" $target "* ]] || fail "\"$target\" is not a target"
done

mkdir -p "$out"
out=$(cd "$out" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$root"

# The builder's own settings must not reach the binary.
export CGO_ENABLED=0 GOFLAGS=-mod=readonly GOWORK=off GOAMD64=v1 GOARM64=v8.0
unset GOOS GOARCH GOEXPERIMENT

folders=()
for target; do
  folder=$scratch/exitcheck_${version}_${target/\//_}
  binary=exitcheck
  [[ $target != windows/* ]] || binary=exitcheck.exe
  printf 'building %s\n' "$target" >&2
  GOOS=${target%/*} GOARCH=${target#*/} go build -trimpath -buildvcs=false \
    -ldflags "-s -w -X main.version=$version" -o "$folder/$binary" ./cmd/app
  for file in README.md CHANGELOG.md LICENSE app.yml docs examples; do
    [[ ! -e $file ]] || cp -R "$file" "$folder/"
  done
  mkdir -p "$folder/schema"
  cp schema/*.json "$folder/schema/"
  folders+=("$folder")
done

checksums=$out/exitcheck_${version}_checksums.txt
go run ./scripts/pack "$checksums" "${folders[@]}"
cat "$checksums"
