#!/usr/bin/env bash
# Prints the licence files of Go and of every module that is linked for GOOS and GOARCH.
set -euo pipefail
cd "$(dirname "$0")/.."
export LC_ALL=C
shopt -s nullglob nocaseglob

show() { printf '\n======== %s ========\n\n' "$1" && cat "$2"; }

# A package may have terms of its own, so each directory up to its module's root counts.
licence_files() {
  local module version package dir file found
  while read -r module version package dir; do
    found=
    while :; do
      for file in "$dir"/{licen[cs]e,copying,notic[e],patent[s]}*; do
        [[ -f $file && $file != *.go ]] || continue
        printf '%s %s: %s\t%s\n' "$package" "$version" "${file##*/}" "$file"
        found=1
      done
      [ "$package" != "$module" ] || break
      package=${package%/*} dir=${dir%/*}
    done
    if [ -z "$found" ]; then
      echo "notices: $module has no licence file, so it cannot be shipped; drop it or use a version that has one" >&2
      return 1
    fi
  done
}

echo "pincer's binary holds the software below, each part under its own terms."
show "Go $(go env GOVERSION): LICENSE" "$(go env GOROOT)/LICENSE"
go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}} {{$.ImportPath}} {{$.Dir}}{{end}}{{end}}' ./cmd/pincer |
  licence_files | sort -u | while IFS=$'\t' read -r title file; do show "$title" "$file"; done
