#pragma once

#include "causalgan/graph/graph_builder.h"

// Each graph format has one reader. A reader throws InputError for bad input, and leaves it to the
// caller to add the file's name.
namespace causalgan {

void read_dot(std::string_view text, GraphBuilder& graph);
/// Reads DOT as runs of the first release did: a node's name is its id exactly as it is written.
void read_dot_by_ids(std::string_view text, GraphBuilder& graph);
void read_gml(std::string_view text, GraphBuilder& graph);
void read_graphml(std::string_view text, GraphBuilder& graph);
void read_tetrad(std::string_view text, GraphBuilder& graph);
/// Reads the structure of a Bayesian network in BIF, and ignores its probability tables.
void read_bif(std::string_view text, GraphBuilder& graph);
/// Reads a table with a row for each edge, with or without a header.
void read_edge_list(std::string_view text, GraphBuilder& graph);
/// Reads the original CausalGAN's lists of nodes and their parents, such as [['A', []],
/// ['B', ['A']]].
void read_parent_lists(std::string_view text, GraphBuilder& graph);
void read_dagitty(std::string_view text, GraphBuilder& graph);
/// Whether `text` is in DAGitty's old format: a line with a status for each node, an empty line,
/// and then lines of a node followed by its children.
bool is_old_dagitty(std::string_view text);
void read_old_dagitty(std::string_view text, GraphBuilder& graph);
/// Whether `text` is a square table of numbers under a header of names.
bool is_adjacency_matrix(std::string_view text);
/// Reads such a table, in which an entry other than 0 says that its row causes its column.
void read_adjacency_matrix(std::string_view text, GraphBuilder& graph);
/// Reads lines of arrows, such as "hair colour <- age -> glasses".
void read_arrows(std::string_view text, GraphBuilder& graph);
/// Reads lines such as "y ~ x + z", which list a node's causes, and "a ~~ b" for a hidden cause.
void read_formulas(std::string_view text, GraphBuilder& graph);

}  // namespace causalgan
