#!/usr/bin/env bash
# Passes if a command succeeds and its output matches: prints.sh PATTERN COMMAND...
output=$("${@:2}" 2>&1)
status=$?
echo "$output"
((status == 0)) || exit $status
[[ $output =~ $1 ]] || { echo "expected /$1/"; exit 1; }
