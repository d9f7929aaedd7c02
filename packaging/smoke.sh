#!/usr/bin/env bash
# Usage: [PORT=28789] packaging/smoke.sh PROGRAM
# Checks that an installed pincer answers, alone and as a gateway, with nothing but an empty home.
set -euo pipefail
program=$(realpath "$(command -v "${1:?usage: smoke.sh PROGRAM}")")
port=${PORT:-28789}

home=$(mktemp -d)
gateway=
trap '[ -z "$gateway" ] || kill "$gateway" 2>/dev/null; rm -rf "$home"' EXIT
cd "$home"
pincer=(env -i "HOME=$home" "$program")

expect() {
  local want=$1 got
  got=$("${@:2}")
  if [[ $got != *"$want"* ]]; then
    printf 'smoke: wanted "%s" from: %s\n%s\n' "$want" "${*:2}" "$got" >&2
    exit 1
  fi
}

"${pincer[@]}" --version
expect "on its own" "${pincer[@]}" agent --model echo/echo -m "on its own"

"${pincer[@]}" gateway --port "$port" &
gateway=$!
until "${pincer[@]}" health >/dev/null 2>&1; do
  kill -0 "$gateway"
  sleep 0.1
done
expect "through the gateway" "${pincer[@]}" agent --model echo/echo -m "through the gateway"
expect "through the gateway" "${pincer[@]}" gateway call chat.history --params '{"sessionKey": "agent:main:main"}'
expect "<title>pincer" curl --fail --silent --show-error --noproxy '*' "http://127.0.0.1:$port/"

kill "$gateway"
wait "$gateway"
gateway=
echo "smoke: ok"
