#include <muda_like/stream/stream.hpp>

int main() { return muda_like::Stream{}.query() ? 0 : 1; }
