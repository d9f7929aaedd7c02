#!/usr/bin/env bash
# Usage: packaging/build.sh VERSION DIR
# Puts the release binary for GOOS and GOARCH in DIR, with the terms that must travel with it.
set -euo pipefail
version=${1:?usage: build.sh VERSION DIR}
mkdir -p "${2:?usage: build.sh VERSION DIR}"
out=$(cd "$2" && pwd)
cd "$(dirname "$0")/.."

size_budget=55000000

# The builder's own settings, build tags above all, must not reach the binary.
export CGO_ENABLED=0 GOFLAGS='-trimpath -buildvcs=false' GOWORK=off GOAMD64=v1 GOARM64=v8.0 GOFIPS140=off LC_ALL=C

fail() {
  echo "build: $*" >&2
  rm -f "$out/pincer"
  exit 1
}

go build -ldflags "-s -w -X pincer/internal/operator/cli.version=$version" -o "$out/pincer" ./cmd/pincer

if grep -q -a -F -e PINCER_WHATSAPP_TEST_SERVER -e /whatsapptest "$out/pincer"; then
  fail "the binary holds the WhatsApp test hook; keep that behind the whatsapptest build tag"
fi
size=$(wc -c <"$out/pincer")
if ((size > size_budget)); then
  fail "the binary has $size bytes and the budget is $size_budget; run go tool nm -size -sort size on a plain build to see what grew"
fi

packaging/notices.sh >"$out/THIRD-PARTY-NOTICES"
sed "s/@VERSION@/$version/" packaging/terms.txt >"$out/TERMS"
cp LICENSE "$out/LICENSE"
cat "$(go list -f '{{.Dir}}' go.mau.fi/libsignal/ecc)/../LICENSE" >"$out/COPYING"
