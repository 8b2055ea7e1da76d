#!/usr/bin/env bash
# Runs a program that needs a GPU. If it says that there is none, the test counts as skipped.
output=$("$@" 2>&1)
status=$?
echo "$output"
if ((status != 0)) && [[ $output == *"no usable GPU"* && ${MUDA_LIKE_REQUIRE_GPU:-} != 1 ]]; then
  exit 77
fi
exit $status
