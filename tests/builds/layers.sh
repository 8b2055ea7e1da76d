#!/usr/bin/env bash
# Each folder of the library includes only itself and those before it.
cd "$(dirname "$0")/../../muda_like" || exit
allowed=none status=0
for folder in error runtime stream memory launch step steps graph fuse algorithms; do
  allowed+="|$folder/"
  grep -r '#include "' "$folder" | grep -vE "\"muda_like/($allowed)" && status=1
done
exit $status
