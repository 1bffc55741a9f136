#pragma once

#include "graph/graph_builder.h"

// One reader for each format. Each throws InputError, without the file's name.
namespace causalgan {

void read_dot(std::string_view text, GraphBuilder& graph);
void read_gml(std::string_view text, GraphBuilder& graph);
void read_graphml(std::string_view text, GraphBuilder& graph);
void read_tetrad(std::string_view text, GraphBuilder& graph);
/// The structure alone.
void read_bif(std::string_view text, GraphBuilder& graph);
/// A row for each edge, with or without a header.
void read_edge_list(std::string_view text, GraphBuilder& graph);
/// [['A', []], ['B', ['A']]], as the original CausalGAN has them.
void read_parent_lists(std::string_view text, GraphBuilder& graph);
void read_dagitty(std::string_view text, GraphBuilder& graph);
/// Lines such as: hair colour <- age -> glasses
void read_arrows(std::string_view text, GraphBuilder& graph);

}  // namespace causalgan
