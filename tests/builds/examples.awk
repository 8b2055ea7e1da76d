# Turns the C++ examples of Markdown files into one source. With `apart`, each gets a namespace,
# and the headers that the manual assumes. One that follows <!-- continues --> shares the namespace
# of the one before.
/^<!-- continues -->/ { --count }
/^```cpp/ {
  inside = 1
  if (apart) code = code "namespace example_" (++count) " {\n"
  code = code "#line " (FNR + 1) " \"" FILENAME "\"\n"
  next
}
inside && /^```/ { inside = 0; if (apart) code = code "}\n"; next }
inside && apart && /^#include/ { includes = includes $0 "\n"; $0 = "" }
inside { code = code $0 "\n" }
END {
  if (apart) {
    print "#include <muda_like/algorithms.cuh>\n#include <muda_like/fuse.cuh>"
    print "#include <muda_like/interop.cuh>\n#include <muda_like/particles.cuh>"
    print includes "using namespace muda_like;"
  }
  printf "%s", code
}
