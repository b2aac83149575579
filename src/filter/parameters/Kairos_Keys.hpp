// Finding, setting and getting parameters by their keys, against the schema.
#ifndef KAIROS_KEYS_HPP
#define KAIROS_KEYS_HPP

#include <optional>

#include "parameters/Kairos_Schema.hpp"

namespace Kairos::Details {

/// A section or a setting that the schema has.
class Key {
 public:
  /// The top of the schema.
  Key() = default;
  /// From a path such as "Localization/Cutoff". A dot or a colon also serves after one of the schema's own names.
  explicit Key(const std::string &path);

  /// Throws, naming the nearest valid key, if there is no such child.
  Key child(const std::string &name) const;
  /// All children, with the user's own names taken from `list`.
  std::vector<Key> children(const ParameterList &list) const;

  bool isSection() const { return !entry_ || entry_->isList(); }
  bool takesNames() const { return isSection() && valid().isSublist(anyName); }
  const Rule &rule() const { return ruleOf(*entry_); }
  const std::string &name() const { return names_.back(); }
  std::string path() const;
  std::string doc() const { return entry_ ? entry_->docString() : ""; }

  /// For a setting. Throws if the values break its rule.
  void set(ParameterList &list, const Strings &values) const;
  void remove(ParameterList &list) const;
  /// Whether a checked list holds this setting or section.
  bool isGiven(const ParameterList &list) const { return find(list) != nullptr; }
  /// For a setting of a checked list: whether it has another value than its default.
  bool differsFromDefault(const ParameterList &list) const { return texts(list) != texts(ParameterList()); }
  /// For a setting of a checked list: its value, or else its default.
  std::optional<Teuchos::any> value(const ParameterList &list) const;
  /// The same as text, and for a section that takes names, those names.
  Strings texts(const ParameterList &list) const;

 private:
  const ParameterList &valid() const { return entry_ ? listOf(*entry_) : *schema(); }
  const Teuchos::ParameterEntry *find(const ParameterList &list) const;
  ParameterList &parent(ParameterList &list) const;

  Strings names_;
  const Teuchos::ParameterEntry *entry_ = nullptr;
};

/// A copy with each value in its setting's own type. The settings may be at the top or in a sublist "Kairos".
/// Teuchos then counts the original's entries as used.
ParameterList checked(const ParameterList &list);

/// Sets one key from YAML text.
void setFromYaml(ParameterList &list, const Key &key, const std::string &value);

/// The settings in effect, as YAML.
std::string describeAsYaml(const ParameterList &list);
/// The reference page, as Markdown.
std::string describeSchema();

}  // namespace Kairos::Details

#endif
