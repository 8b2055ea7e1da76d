#!/usr/bin/env bash
# Passes if a command fails with a message that matches: refuses.sh PATTERN COMMAND...
output=$("${@:2}" 2>&1) && { echo "it was accepted: $output"; exit 1; }
# A compiler echoes source lines, indented, and they must not count as its message.
grep -v '^   ' <<<"$output" | grep -qE -- "$1" || { echo "expected /$1/ in: $output"; exit 1; }
