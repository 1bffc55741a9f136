#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace causalgan {

/// An option's value, from whatever source. std::monostate stands for an option that is unset.
using OptionValue = std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double,
                                 std::string, std::vector<std::string>>;

/// A value as a user would type it. An unset one gives empty text.
std::string to_text(const OptionValue& value);

/// The numbers that an option takes, both ends included.
struct Bounds {
  double low = 0;
  double high = 0;
  /// The variable may also hold 0, which leaves the choice to the program. A user cannot type it.
  bool zero_is_unset = false;
};
inline constexpr bool kZeroIsUnset = true;

/// What `--resume` may do to an option, once the run has the option's stage.
enum class OnResume {
  may_change,
  fixed,
  fixed_if_private,
  fixed_after_stage,     ///< It is fixed once a later stage has learnt from this one.
  stays_off,             ///< A value of 0 must stay, as the run lacks what it would switch on.
  stays_on_after_stage,  ///< It cannot become 0 once a later stage has learnt from this one.
};

/// Something that must be true of the other options for an option to have an effect.
struct Condition {
  bool holds = true;
  std::string text = {};    ///< It completes "This flag applies only to ...".
  std::string remedy = {};  ///< A sentence for the message, if the text does not suggest one.
};

/// All that is said about an option, once. The command line, config files, run.json, the checks
/// of a resumed run and the manual's reference are derived from it.
struct OptionSpec {
  std::string flag = {};  ///< Without dashes. It is empty if only run.json has the option.
  std::string key = {};   ///< Its place in run.json, after the section's. Empty if it has none.
  Bounds bounds = {};
  std::string placeholder = {};  ///< Stands for the value in the help; numbers have a default.
  std::string help = {};
  OnResume on_resume = OnResume::may_change;
  std::vector<Condition> only_for = {};    ///< The flag is refused unless these hold.
  std::vector<std::string> excludes = {};  ///< Flags that cannot be given with this one.
  std::vector<std::string> needs = {};     ///< Flags that must be given with this one.
  /// A check beyond the bounds, which throws InputError.
  std::function<void(const OptionValue&)> require = nullptr;
  char letter = 0;         ///< A short form, such as the n of -n.
  bool negatable = false;  ///< A switch then also has the form --no-FLAG.
  bool positional = false;
  bool required = false;
  bool common = false;  ///< `--help` shows it, and not only `--help-all`.
};

/// An option that is bound to the variable which holds its value.
struct Option : OptionSpec {
  enum class Kind { on_off, whole, seed, real, text, choice, list };

  /// The value that a user's text spells; for a list, with that one item. Whole numbers are
  /// decimal, whatever zeros lead them. Throws InputError with what was expected and what came.
  OptionValue parse(const std::string& text) const;

  /// Throws the same for a value that the variable must not hold.
  void check(const OptionValue& value) const;

  /// What it takes, such as "a number from 1 to 64".
  std::string expected() const;

  /// "--flag", a positional argument's name, or the key of an option that has no flag.
  std::string name() const;

  Kind kind = Kind::text;
  bool may_be_unset = false;
  std::vector<std::string> choices = {};
  std::string group = {};  ///< Its heading in the help.
  std::string stage = {};  ///< The stage that it belongs to; empty for the whole run.
  bool is_offered = true;  ///< Whether the command in hand takes the flag.
  std::function<OptionValue()> get = nullptr;
  std::function<void(const OptionValue&)> set = nullptr;  ///< It does not check the value.
};

/// Options may share a flag, which then sets them all. The bound variables must outlive the list.
using OptionList = std::vector<Option>;

template <typename Enum>
using Choices = std::vector<std::pair<std::string, Enum>>;

/// Adds options that share a heading, a place in run.json and conditions to a list.
///
///     const OptionSection section{list, "Image networks", "options.gan."};
///     section.add(gan.width, {.flag = "width", .key = "width", .bounds = {1, 1024},
///                             .help = "Channels of the layers next to the image",
///                             .on_resume = OnResume::fixed});
struct OptionSection {
  /// The variable is a bool, a number, a string, a list of strings, or an optional one of these.
  template <typename T>
  void add(T& variable, OptionSpec spec) const {
    Option option = typed<T>(std::move(spec));
    option.get = [&variable] { return OptionValue(Stored<T>(variable)); };
    option.set = [&variable](const OptionValue& value) {
      variable = static_cast<T>(std::get<Stored<T>>(value));
    };
    add(std::move(option));
  }

  template <typename T>
  void add(std::optional<T>& variable, OptionSpec spec) const {
    Option option = typed<T>(std::move(spec));
    option.may_be_unset = true;
    option.get = [&variable] {
      return variable ? OptionValue(Stored<T>(*variable)) : OptionValue();
    };
    option.set = [&variable](const OptionValue& value) {
      const auto* held = std::get_if<Stored<T>>(&value);
      variable = held != nullptr ? std::optional(static_cast<T>(*held)) : std::nullopt;
    };
    add(std::move(option));
  }

  /// An option that takes one of some names.
  template <typename Enum>
  void add(Enum& variable, const Choices<Enum>& choices, OptionSpec spec) const {
    using Choice = std::pair<std::string, Enum>;
    Option option{std::move(spec), Option::Kind::choice};
    for (const Choice& choice : choices) option.choices.push_back(choice.first);
    option.get = [&variable, choices] {
      const auto found = std::ranges::find(choices, variable, &Choice::second);
      return found == choices.end() ? OptionValue() : OptionValue(found->first);
    };
    option.set = [&variable, choices](const OptionValue& value) {
      variable = std::ranges::find(choices, std::get<std::string>(value), &Choice::first)->second;
    };
    add(std::move(option));
  }

  /// An option that brings its own `get` and `set`.
  void add(Option option) const;

  /// This section, with one more condition for all of its flags.
  OptionSection only(Condition condition) const;

  OptionList& options;
  std::string group = {};
  std::string key_prefix = {};
  std::string stage = {};
  bool is_offered = true;
  std::vector<Condition> only_for = {};

 private:
  template <typename T>
  using Stored = std::conditional_t<std::signed_integral<T>, std::int64_t, T>;

  template <typename T>
  static Option typed(OptionSpec spec) {
    using enum Option::Kind;
    return {std::move(spec), std::same_as<T, bool>            ? on_off
                             : std::same_as<T, std::uint64_t> ? seed
                             : std::integral<T>               ? whole
                             : std::same_as<T, double>        ? real
                             : std::same_as<T, std::string>   ? text
                                                              : list};
  }
};

/// The value that an option has now, as the help gives a default. It is empty if that says nothing.
std::string shown_default(const Option& option);

/// Throws InputError, which names the option, for the first variable that holds a bad value.
void require_valid(const OptionList& options);

}  // namespace causalgan
