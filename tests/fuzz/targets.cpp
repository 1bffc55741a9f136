#include "fuzz/targets.h"

#include <numeric>

#include "causalgan/causalgan.h"
#include "causalgan/core/archive.h"
#include "causalgan/core/dates.h"
#include "causalgan/core/encoding.h"
#include "causalgan/core/unpacking.h"
#include "causalgan/data/download/manifest.h"
#include "causalgan/data/download/pages.h"
#include "causalgan/data/images/codecs.h"
#include "causalgan/data/images/idx.h"
#include "causalgan/data/images/npy.h"
#include "causalgan/data/sources/json_labels.h"
#include "causalgan/data/sources/name_pattern.h"
#include "causalgan/data/sources/workbook.h"
#include "causalgan/data/tables/labels.h"
#include "causalgan/data/tables/reshape.h"
#include "causalgan/data/tables/stray_rows.h"
#include "causalgan/data/tables/tidy.h"
#include "causalgan/graph/parse_graph.h"
#include "causalgan/graph/readers.h"
#include "causalgan/graph/writers.h"
#include "causalgan/privacy/ledger.h"
#include "causalgan/run/audit/score_book.h"
#include "causalgan/run/options/config_file.h"
#include "causalgan/run/options/resolve.h"
#include "causalgan/run/options/training_options.h"
#include "causalgan/run/store/record.h"
#include "causalgan/scm/query/changes.h"
#include "causalgan/scm/query/overlap.h"
#include "support/formats.h"

namespace causalgan {
namespace {

using namespace std::string_literals;

#ifdef CAUSALGAN_READS_ARCHIVES
void parse_archive(const std::string& bytes) {
  for (const auto& [path, member] : list_members(bytes)) read_member(bytes, member);
}

/// A zip file whose one member, a/b, holds "a" without compression.
std::string zip_seed() {
  const std::string facts = little_endian(20, 2) + std::string(8, '\0') +
                            little_endian(0xe8b7'be43, 4) + little_endian(1, 4) +
                            little_endian(1, 4) + little_endian(3, 4);
  const std::string member = "PK\3\4" + facts + "a/ba";
  const std::string listing =
      "PK\1\2" + little_endian(20, 2) + facts + std::string(14, '\0') + "a/b";
  return member + listing + "PK\5\6" + little_endian(0, 4) + little_endian(0x1'0001, 4) +
         little_endian(listing.size(), 4) + little_endian(member.size(), 6);
}
#endif

FuzzTarget graph_target(const char* name, void (*read)(std::string_view, GraphBuilder&),
                        const char* seed) {
  const auto parse = [read](const std::string& text) {
    GraphBuilder builder;
    read(text, builder);
    builder.require_causal();
    graph_to_svg(builder.finish("fuzz"));
  };
  return {name, parse, {seed}};
}

void parse_table(const std::string& bytes) {
  static const CausalGraph graph = parse_graph("a -> b", "fuzz");
  const Table table(decode_text(bytes, "fuzz"), "fuzz", graph.names());
  std::vector<Column> columns = read_node_columns(table, graph.names(), "fuzz");
  std::vector<std::int64_t> rows(columns.front().cells.size());
  std::iota(rows.begin(), rows.end(), 0);
  handle_missing(columns, bytes.size() % 2 == 0 ? Missing::drop : Missing::level, "fuzz", rows);
  for (Column& column : columns) column = column.select(rows);
  const Labels labels = make_labels(std::move(columns), graph, "fuzz", {.infers_traits = true});
  encode_rows(labels.schema, labels.values);
  labels.schema.back().format(labels.values.back());
}

void parse_scores(const std::string& bytes) {
  ScoreBook book([&](const fs::path& /*folder*/) { return bytes; });
  book.add(Image(1, 1, 1));
  book.finish();
}

void parse_idx_bytes(const std::string& bytes) {
  std::string_view rest = bytes;
  const auto read = [&](char* out, std::size_t count) {
    count = rest.copy(out, count);
    rest.remove_prefix(count);
    return count;
  };
  parse_idx(read, "fuzz");
}

void parse_sheet(const std::string& rows) {
  table_of_workbook(parse_xlsx(xlsx_parts({{"s", rows}}, "<si><t>a</t></si>")), "", "fuzz", {},
                    Reading::together)
      .read_all_but({});
}

/// The text's shape says which of --labels-from-names, --map and --where it is the value of.
void parse_data_flags(const std::string& text) {
  Table table("a,b\nx|y,1\n,2\n", "fuzz");
  if (text.find('{') != std::string::npos) {
    NamePattern(text).match(text + "_12/a.png");
  } else if (text.find(':') != std::string::npos) {
    map_values(table, text, {}, /*is_borrowed=*/false);
    add_list_columns(table, "a", {&text, 1}, /*is_borrowed=*/true);
  } else {
    rows_where(table, {&text, 1}, /*is_borrowed=*/false);
  }
}

void parse_page(const std::string& html) {
  looks_like_html(html);
  describe_page(html);
  find_confirmation_form(html);
}

constexpr const char* kRecordSeed =
    R"({"format_version":1,"options":{"images":true,"nodes":["b:continuous"],"seed":3,"crop":null,"holdout":0.1,"preset":"default","window":{"low":0,"high":9},"controller_stage":{"steps":2,"checkpoint_every":1},"image_stage":{"steps":2},"gan":{"image_size":16,"channels":1,"model":"began","beta2":0.9},"privacy":{"noise":2,"insecure_seed":1}},"data":{"rows":40,"held_out_rows":1},"graph":{"edges":[["a","b"]]},"nodes":[{"name":"a","kind":"categorical","levels":["x","y"]},{"name":"b","kind":"continuous","range":[0,1],"mean":0.5,"scale":0.1,"traits":"whole mass=0","outliers":[9]}]})";

/// A run.json that is accepted must be accepted again once it has been written.
void parse_run_record(const std::string& text) {
  const std::string written = to_json_text(parse_record(text, "fuzz"));
  try {
    parse_record(written, "written");
  } catch (const InputError& error) {
    throw std::logic_error(error.what());
  }
}

void parse_overlap(const std::string& text) {
  static const Schema schema = parse_record(kRecordSeed, "seed").schema;
  const std::vector<float> values = {0, 0, 1, 2};
  Overlap(schema, text).gaps(std::array{Overlap::Cases{values, {true, true}, {true, true}}});
}

void parse_action(const std::string& text) {
  static const Schema schema = parse_record(kRecordSeed, "seed").schema;
  const Query query = parse_scenario(schema, {{&text, 1}});
  for (const Change& change : query.changes)
    schema_after(schema, query)[change.node].format(
        apply_change(change, schema[change.node], 0, Random(1)));
}

void parse_ledger(const std::string& text) {
  const Ledger ledger = Ledger::parse(text, "fuzz");
  ledger.updates_of("image");
  ledger.to_json_text(1.0);
}

void parse_config(const std::string& text) {
  RunOptions run;
  Invocation invocation;
  const OptionList options = declare_training_options(run, invocation);
  resolve_request(read_config(text, "fuzz", {{"train", &options}, {"pretrain", &options}}, "train"),
                  /*images=*/true, std::nullopt);
}

std::vector<FuzzTarget> make_targets() {
  std::vector<FuzzTarget> targets = {
      graph_target("dot", read_dot,
                   R"(digraph g { a -> {b "c d"} [dir=forward]; b [range="0,1"] /* x */ })"),
      graph_target(
          "gml", read_gml,
          R"(graph [ directed 1 node [ id 0 label "&#233;" x [ y 1 ] ] node [ id 1 ] edge [ source 0 target 1 ] ])"),
      graph_target(
          "graphml", read_graphml,
          R"(<graphml><key id="k" for="node" attr.name="name"><default>d</default></key><graph edgedefault="directed"><node id="n0"><data key="k">a</data></node><edge source="n0" target="b"/></graph></graphml>)"),
      graph_target("tetrad", read_tetrad, "Graph Nodes:\na;b c\n\nGraph Edges:\n1. a --> b c dd\n"),
      graph_target("bif", read_bif,
                   "network n {}\nvariable a { type discrete [2] {x, y}; }\nprobability ( a | b, c "
                   ") { table 1; }"),
      graph_target("edge_list", read_edge_list, "source,target,type\na,\"b\",-->\nc,,\n"),
      graph_target("parent_lists", read_parent_lists, "g = [['a', []], ('b', ['a',])]"),
      graph_target(
          "dagitty", read_dagitty,
          R"(dag { bb="0,1" a [exposure,pos="1,2"] {a b} -> c <- "d e" u [latent] a <-> u -> b })"),
      graph_target("old_dagitty", read_old_dagitty, "a%20b E @0.1,2\nc 1\n\na%20b c @1,1\n"),
      graph_target("matrix", read_adjacency_matrix, ",a,b,c\na,0,1,-1\nb,0,0,TRUE\nc,1,,0\n"),
      graph_target("arrows", read_arrows,
                   "a, b c -> d → e # x\nf [levels=\"x,y\"]; {g h} --> f\n")};
  std::vector<std::string> graphs;
  graphs.reserve(targets.size());
  for (const FuzzTarget& target : targets) graphs.push_back(target.seeds.front());
  targets.insert(
      targets.end(),
      {{"graph", [](const std::string& text) { graph_to_json(parse_graph(text, "fuzz")); }, graphs},
       {"formulas",
        [](const std::string& text) { parse_graph("y~" + text, "fuzz"); },
        {"a*b + 1 # c\na ~~ b; c"}},
       {"date",
        [](const std::string& text) {
          format_date(parse_date(text, DateOrder::day_first).value_or(0), true);
        },
        {"2021-02-03T04:05:06.7+08:30", "3/2/2021 4:05 PM", "20210203"}},
       {"tidy_table",
        [](const std::string& text) {
          Table table(text, "fuzz");
          drop_stray_rows(table, table.header());
          for (Column& column : table.read_all_but({}))
            tidy_column(column, {}, Reading::together, "fuzz");
        },
        {"a,b,c\nx,y,z\nP,1,2\np,.,3\nq,-7,4\nq,2,5\nq,3,6\nP,4,7\nTotal,10,27\n"}},
       {"node_flag",
        parse_node_flag,
        {"a:continuous:0,1:mass=0,1:step=0.5", "a:count", "a:b:categorical:x,y"}},
       {"table",
        parse_table,
        {"Title\n,A,b\n0,yes,\"1,237.5\"\r\n1,NA,-2\n2,no,3\n", "2\na b\nx.jpg -1 é\ny.jpg 1 z\n",
         "\xff\xfe"
         "a\0;\0b\0\n\0"
         "1\0;\0\xe9\0"s}},
       {"idx", parse_idx_bytes, {"\0\0\x08\x02\0\0\0\x01\0\0\0\x02xy"s}},
       {"image",
        [](const std::string& bytes) {
          decode_image(bytes, {0, 100}, static_cast<int>(bytes.size() % 3));
        },
        {encode_png(Image(3, 2, 3, 9))}},
       {"bmp",
        [](const std::string& bytes) { decode_bmp(bytes); },
        {bmp_file(3, 2, 8, 1, std::string(12, 'a'), "\3\1\0\2\0\1\0\3\2\0\1\0\0\1"s),
         bmp_file(1, -1, 16, 3, "\0\xf8\0\0\xe0\7\0\0\x1f\0\0\0"s, "abcd"),
         bmp_file(2, 1, 24, 0, "", "abcdefgh")}},
       {"npy",
        [](const std::string& bytes) { decode_npy(bytes, {-1, 1}); },
        {npy_file("<f2", "(1, 2)", "abcd"), npy_file(">i2", "(1, 1, 3)", "abcdef", true)}},
       {"array_channels",
        [](const std::string& text) {
          decode_npy(npy_file("|u1", "(4, 4, 4)", std::string(64, 'a')), {.array_channels = text});
        },
        {"1", "3,0,1", "rgba"}},
       {"gzip",
        [](const std::string& bytes) { gunzip(bytes); },
        {"\37\213\10\0\0\0\0\0\2\3K\324I\342J\4b\0\215U!{\10\0"
         "\0\0"s}},
       {"json_labels",
        [](const std::string& text) {
          read_json_labels(text, "fuzz", Reading::together).read_all_but({});
        },
        {"{\"a\": NaN, \"b\": {\"c\": [1, \"\\\"\"]}}\r\n{\"d\": true}",
         R"({"labels": [["a", 1], ["b", [2, 3]]]})",
         R"({"a": {"0": 1, "1": 2}, "b": {"0": 3, "1": 4}})",
         R"({"columns": ["a"], "data": [[1], [2]]})"}},
       {"xlsx",
        parse_sheet,
        {R"(<row r="2"><c r="B2" t="s"><v>0</v></c><c t="inlineStr"><is><r><t>_x0041_</t></r></is></c></row><row><c r="B3"><f/><v>1.5</v></c><c t="b"><v>1</v></c></row>)"}},
       {"action",
        parse_action,
        {"b+=1.5", "b*=-2", "a~x:0.5,y:0.5", "b~0..3", "b~uniform", "b=+1"}},
       {"data_flags", parse_data_flags, {"{a}_#/*", "a:=0,\"x,y=<=2\"", "b>=1.5", "b!=x"}},
       {"page",
        parse_page,
        {R"(<!doctype html><title>Quota</title><form id="download-form" action='/x'><input type="hidden" name="a" value="&amp;"></form>)"}},
       {"scores", parse_scores, {",file_name,a,b\n0,x/00000000.png,0.5,True\n"}},
       {"record", parse_run_record, {kRecordSeed}},
       {"coverage",
        parse_overlap,
        {R"({"a":{"covered":[[]],"rare_share":0},"b":{"covered":[[0]],"rare_share":0.25}})"}},
       {"config",
        parse_config,
        {"steps = 1_000\rnode = ['a:binary']\n[train]\nmodel = \"began\"\nwindow = [0, 9.5]\n"
         "no-flip = true\n[pretrain]\ndp_epsilon = 1e-1\n"}},
       {"ledger",
        parse_ledger,
        {R"({"format_version":1,"delta":1e-05,"budget":null,"accountant":"prv","group_by":"","units":40,"insecure_seed":false,"ledger":[{"stage":"image","sample_rate":0.4,"noise":2,"steps":2,"clip":1}]})"}},
       {"manifest",
        [](const std::string& text) { parse_manifest(text, "fuzz"); },
        {R"({"name": "m", "files": [{"name": "x", "bytes": 1, "urls": ["u"], "sha256": ")" +
         std::string(64, 'a') + "\"}]}"}}});
#ifdef CAUSALGAN_READS_ARCHIVES
  targets.push_back({"archive", parse_archive, {zip_seed()}});
#endif
  return targets;
}

}  // namespace

const std::vector<FuzzTarget>& fuzz_targets() {
  static const std::vector<FuzzTarget> targets = make_targets();
  return targets;
}

}  // namespace causalgan
