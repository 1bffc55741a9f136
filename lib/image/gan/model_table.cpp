#include "causalgan/image/gan/model_table.h"

#include <set>

#include "causalgan/causalgan.h"
#include "causalgan/image/gan/causal_began.h"
#include "causalgan/image/gan/causal_gan.h"
#include "causalgan/image/gan/modulated/modulated_gan.h"
#include "causalgan/image/gan/paper_gan.h"

namespace causalgan {
namespace {

/// Rows with one name share a value of ImageModel, which counts the names in the table's order.
void append_recipe(std::deque<ImageRecipe>& table, ImageRecipe recipe) {
  std::set<std::string> earlier_names;
  for (const ImageRecipe& row : table) {
    if (row.name == recipe.name) break;
    earlier_names.insert(row.name);
  }
  recipe.defaults.model = static_cast<ImageModel>(earlier_names.size());
  table.push_back(std::move(recipe));
}

std::deque<ImageRecipe>& model_table() {
  static std::deque<ImageRecipe> table = [] {
    std::deque<ImageRecipe> rows;
    for (const auto make_recipe : {
             causal_gan_recipe,
             causal_began_recipe,
             modulated_gan_recipe,
             paper_gan_recipe,
             paper_began_recipe,
         })
      append_recipe(rows, make_recipe());
    return rows;
  }();
  return table;
}

}  // namespace

const std::deque<ImageRecipe>& image_recipes() {
  return model_table();
}

void add_image_recipe(ImageRecipe recipe) {
  append_recipe(model_table(), std::move(recipe));
}

const ImageRecipe& recipe_of(ImageModel model, bool paper) {
  const ImageRecipe* other_preset = nullptr;
  for (const ImageRecipe& recipe : image_recipes()) {
    if (recipe.defaults.model != model) continue;
    if (recipe.defaults.paper == paper) return recipe;
    other_preset = &recipe;
  }
  if (other_preset == nullptr)
    throw InputError("there is no image model number {}", static_cast<int>(model));
  throw InputError("--model {} cannot go with --preset {}", other_preset->name,
                   paper ? "paper" : "default");
}

const ImageRecipe& recipe_of(const GanOptions& options) {
  return recipe_of(options.model, options.paper);
}

}  // namespace causalgan
