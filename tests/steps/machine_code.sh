#!/usr/bin/env bash
# Reads the machine code of overlap.cu: in no kernel may a global access come before the wait, and no
# loop may hold a full fence, which would make its atomic additions wait for their results.
command -v cuobjdump >/dev/null || { echo "cuobjdump is not installed"; exit 77; }
cuobjdump -sass "$1" | awk '
  /Function :/ { name = $3; ours = name ~ /muda_like6detail(9generated|16generated_within|4once)/; waited = 0 }
  /ACQBULK/ { waited = 1; ++waits }
  ours && /LDG.*CONSTANT/ { ++non_coherent }
  ours && !waited && /[ ](LDG|STG|LD|ST|ATOMG?|REDG?)[. ]/ { print name ": " $0; early = 1 }
  ours && name !~ /Fold/ && /MEMBAR\.SC/ { print name ": " $0; early = 1 }
  END {
    print waits " waits, " non_coherent " non-coherent loads"
    exit early || waits < 5 || non_coherent < 5
  }'
