#include "causalgan/run/options/dataset_options.h"

namespace causalgan {

void declare_dataset_options(OptionList& list, RunOptions& run) {
  DataOptions& data = run.dataset;
  const OptionSection section{list, "Dataset", "options.dataset."};
  section.add(data.revision, {.key = "revision", .bounds = {1, 3}});
  section.add(
      data.images,
      {.flag = "images",
       .key = "images",
       .placeholder = "DIR",
       .help = "The folder or archive in or under which the pictures lie (default: the dataset's)",
       .common = run.images});
  section.add(
      data.file_column,
      {.flag = "file-column",
       .key = "file_column",
       .placeholder = "NAME",
       .help = "The column that names the pictures (default: the one that matches the files)"});
  section.add(data.keeps_all_images,
              {.flag = "keep-all-pictures",
               .key = "keeps_all_images",
               .help = "Also take pictures that look like blank placeholders or like masks"});
  section.add(data.name_pattern,
              {.flag = "labels-from-names",
               .key = "name_pattern",
               .placeholder = "PATTERN",
               .help = "Take labels from the names of the pictures, as in '{age}_{sex}_{race}_*'"});
  section.add(
      data.sheet,
      {.flag = "sheet",
       .key = "sheet",
       .placeholder = "NAME",
       .help = "The sheet of an Excel workbook (default: the one with the graph's columns)"});
  section.add(
      data.joins,
      {.flag = "join",
       .key = "joins",
       .placeholder = "FILE",
       .help = "Add the columns of another table, matching rows by all columns that both have"});
  section.add(
      data.join_keys,
      {.flag = "join-on",
       .key = "join_keys",
       .placeholder = "COLUMN",
       .help = "Match joined rows by this column, or with OURS=THEIRS, by two of different names",
       .only_for = {{!data.joins.empty(), "runs with --join"}}});
  section.add(
      data.maps,
      {.flag = "map",
       .key = "maps",
       .placeholder = "COLUMN:FROM=TO,...",
       .help = "Replace values in a column, or with * in those of all nodes. 'Edema:=0,-1=1' "
               "turns blanks into 0, and -1 into 1"});
  section.add(
      data.list_column,
      {.flag = "list-column",
       .key = "list_column",
       .placeholder = "NAME",
       .help = "A column of lists such as Edema|Mass, whose items can then be binary nodes"});
  section.add(
      data.conditions,
      {.flag = "where",
       .key = "conditions",
       .placeholder = "COLUMN=VALUE",
       .help = "Use only the rows that meet this condition, which may also have !=, <, <=, > or >=",
       .common = true});
  section.add(data.split, {.flag = "split-column",
                           .key = "split",
                           .placeholder = "NAME[=VALUES]",
                           .help = "Train on the rows that have \"train\" or one of VALUES in this "
                                   "column, and hold the others out",
                           .on_resume = OnResume::fixed_if_private,
                           .excludes = {"holdout"}});
  section.add(data.weights, {.flag = "weights",
                             .key = "weights",
                             .placeholder = "COLUMN",
                             .help = "A column of sampling weights, as in a survey. They change "
                                     "the population, and not the amount of evidence",
                             .on_resume = OnResume::fixed,
                             .excludes = {"controller"}});
  section.add(
      data.counts,
      {.flag = "counts",
       .key = "counts",
       .placeholder = "COLUMN",
       .help = "A column that says how many rows each row stands for, as in a frequency table",
       .excludes = {"holdout"}});
}

}  // namespace causalgan
