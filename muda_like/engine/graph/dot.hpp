#pragma once
#include "muda_like/engine/graph/record.hpp"

namespace muda_like::detail {

/// Quotes `text` for Graphviz, which would otherwise interpret backslashes and HTML entities in it.
inline std::string dot_string(const std::string& text) {
  std::string out = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    out += c == '\n' ? "\\n" : c == '&' ? "&amp;" : std::string(1, c);
  }
  return out + '"';
}

/// Returns the label of a node that has no name.
inline const char* kind_of(cudaGraphNodeType type) {
  constexpr std::pair<cudaGraphNodeType, const char*> kinds[] = {
      {cudaGraphNodeTypeKernel, "kernel"},     {cudaGraphNodeTypeMemcpy, "copy"},
      {cudaGraphNodeTypeMemset, "memset"},     {cudaGraphNodeTypeHost, "host call"},
      {cudaGraphNodeTypeGraph, "graph"},       {cudaGraphNodeTypeConditional, "test"},
      {cudaGraphNodeTypeMemAlloc, "allocate"}, {cudaGraphNodeTypeMemFree, "free"}};
  for (const auto& [known, name] : kinds) {
    if (known == type) return name;
  }
  return "node";
}

/// Returns the DOT statements for a recording, with the body of each loop or branch as a cluster.
inline std::string draw(const Recording& source, Where where) {
  const auto id = [](const void* address) {
    return format("n%lld", static_cast<long long>(reinterpret_cast<std::uintptr_t>(address)));
  };
  std::string out;
  for (cudaGraphNode_t node : nodes_of(source.graph, where)) {
    std::string label;
    for (const auto& note : source.notes) {
      if (note.node != node) continue;
      if (!note.body) {
        label += (label.empty() ? "" : " + ") + note.label;  // Steps can share a kernel.
        continue;
      }
      out += "subgraph cluster_" + id(note.body.get()) + " {\nlabel=" + dot_string(note.label) +
             '\n' + draw(*note.body, where) + "}\n";
      const auto inside = nodes_of(note.body->graph, where);
      if (!inside.empty()) out += id(node) + " -> " + id(inside[0]) + " [style=dashed]\n";
    }
    out += id(node) +
           " [label=" + dot_string(label.empty() ? kind_of(type_of(node, where)) : label) + "]\n";
  }
  constexpr auto get_edges = MUDA_LIKE_DETAIL_WITH_EDGE_DATA(cudaGraphGetEdges, _v2);
  std::size_t count = 0;
  check(get_edges(source.graph, nullptr, nullptr, nullptr, &count), "cudaGraphGetEdges", where);
  if (count == 0) return out;
  std::vector<cudaGraphNode_t> from(count);
  std::vector<cudaGraphNode_t> to(count);
  std::vector<cudaGraphEdgeData> data(count);
  check(get_edges(source.graph, from.data(), to.data(), data.data(), &count), "cudaGraphGetEdges",
        where);
  for (std::size_t i = 0; i < count; ++i) {
    const bool overlaps = data[i].type == cudaGraphDependencyTypeProgrammatic;
    out += id(from[i]) + " -> " + id(to[i]) + (overlaps ? " [label=overlap]\n" : "\n");
  }
  return out;
}

}  // namespace muda_like::detail
