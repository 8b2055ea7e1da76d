#!/usr/bin/env bash
# Plants each kind of violation in a copy of the library, and checks that layers.sh names it.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# plant FILE TEXT EXPECTED
plant() {
  rm -rf "$work/copy"
  cp -r "$here/../../muda_like" "$work/copy"
  mkdir -p "$(dirname "$work/copy/$1")"
  printf '%b\n' "$2" >>"$work/copy/$1"
  "$here/../support/refuses.sh" "$3" "$here/layers.sh" "$work/copy"
}

plant stream/event.hpp '#include "muda_like/view/view.cuh"' 'event.hpp may not have'
plant stream/event.hpp '#include <muda_like/view/view.cuh>' 'event.hpp may not have'
plant graph/graph.cuh '#include "muda_like/steps/once.cuh"' 'graph.cuh may not have'
plant fuse/fuse.cuh ' # /**/ inc\\\nlude "muda_like/fuse/../steps/once.cuh"' 'fuse.cuh may not have'
plant fuse/inner/new.h '#include <muda_like/muda_like.cuh>' 'new.h may not have'
plant step/body.cuh '#include HEADER' 'body.cuh may not have'
plant helpers/helper.cuh '' 'helpers is not a known layer'
plant fuse/team.cuh 'template <class F> class Once;' 'names the step Once'
