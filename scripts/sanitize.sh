#!/usr/bin/env bash
# Runs cuprobe's own kernels under compute-sanitizer. Usage: sanitize.sh CUPROBE
set -euo pipefail
cuprobe=$1

# The images that are meant to be refused would count as errors of the API. cuprobe's own verdict
# does not count, since instrumented SMs and memory look slow.
sanitize() {
  local output
  output=$(compute-sanitizer --tool "$1" --target-processes all --report-api-errors no \
    --kernel-name kns=cuprobe_ "$cuprobe" bringup "${@:2}" --force --timeout 600 2>&1) || true
  grep -E '^(ok|FAIL|skip) +(sm|features|bandwidth|memory)|^=====' <<<"$output"
  grep -qE '^(ok +sm/integer|FAIL +sm/integer +slow)' <<<"$output"
  grep -qE 'SUMMARY: 0 (errors|hazards)' <<<"$output"
}

sanitize memcheck sm features copy-kernel memory
sanitize racecheck sm features
