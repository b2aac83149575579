// The schema is a Teuchos valid-parameter list whose entries each carry a Rule.
#ifndef KAIROS_SCHEMA_HPP
#define KAIROS_SCHEMA_HPP

#include <Teuchos_ParameterList.hpp>
#include <limits>
#include <string>
#include <vector>

namespace Kairos::Details {

using Teuchos::ParameterList;
using Strings = std::vector<std::string>;

/// The numbers that a setting allows.
struct Interval {
  double least = -std::numeric_limits<double>::infinity(), most = std::numeric_limits<double>::infinity();
  bool excludesLeast = false;

  static Interval any() { return {}; }
  static Interval between(double least, double most) { return {least, most, false}; }
  static Interval from(double least) { return between(least, std::numeric_limits<double>::max()); }
  static Interval positive() { return {0, std::numeric_limits<double>::max(), true}; }
  static Interval positiveOrInfinite() { return {0, std::numeric_limits<double>::infinity(), true}; }
};

/// What one setting accepts. Every value passes through text, so files, the C interface and a typed ParameterList are
/// held to the same checks.
class Rule : public Teuchos::ParameterEntryValidator {
 public:
  enum class Kind { Real, Integer, Boolean, Choice, Text, Reals, Texts };
  explicit Rule(Kind kind, Interval interval = {}, Strings choices = {})
      : kind_(kind), interval_(interval), choices_(std::move(choices)) {}

  bool isList() const { return kind_ == Kind::Reals || kind_ == Kind::Texts; }
  bool isText() const { return kind_ == Kind::Text || kind_ == Kind::Texts; }
  /// A value of the setting's own type. Throws an Error that says what is wrong, but not where.
  Teuchos::any parse(const Strings &values) const;
  /// What stands in the valid list for a setting without a default, and means "not set" in any list.
  Teuchos::any placeholder() const;
  bool isPlaceholder(const Teuchos::any &value) const;
  /// Such as "a number above 0".
  std::string expectation() const;

  const std::string getXMLTypeName() const override { return "KairosRule"; }
  void printDoc(const std::string &doc, std::ostream &out) const override;
  ValidStringsList validStringValues() const override;
  void validate(const Teuchos::ParameterEntry &entry, const std::string &name, const std::string &list) const override;

  /// Lets Teuchos write and read lists whose entries carry rules.
  static void registerXmlForm();

 private:
  class XmlForm;
  double parseNumber(const std::string &value) const;

  Kind kind_;
  Interval interval_;
  Strings choices_;
};

/// The text of each element of a number, truth value, string or array of those; reals read back exactly.
Strings textsOf(const Teuchos::any &value);

/// Adds settings to the schema. A default is written as in a file, or is null for none.
class Section {
 public:
  explicit Section(ParameterList &list) : list_(list) {}

  Section section(const char *name, const char *doc);
  /// A section whose keys the user chooses; the result holds the settings under each of them.
  Section namedSections(const char *name, const char *doc);
  /// The same for one that is already there.
  Section eachName(const char *name);

  void real(const char *name, const char *fallback, Interval interval, const char *doc);
  void integer(const char *name, const char *fallback, Interval interval, const char *doc);
  void boolean(const char *name, const char *fallback, const char *doc);
  void choice(const char *name, const char *fallback, const Strings &choices, const char *doc);
  void text(const char *name, const char *fallback, const char *doc);
  void reals(const char *name, Interval interval, const char *doc);
  void texts(const char *name, const char *doc);

 private:
  void add(const char *name, const char *fallback, const Rule &rule, const char *doc);
  ParameterList &list_;
};

/// The key that stands for the user's names in the schema.
inline constexpr const char *anyName = "NAME";

/// All settings: the filter's, and those that addCommandSections adds for data sets.
Teuchos::RCP<const ParameterList> schema();
/// The filter's settings alone.
const ParameterList &filterSchema();
void addCommandSections(Section root);

inline const Rule &ruleOf(const Teuchos::ParameterEntry &entry) {
  return static_cast<const Rule &>(*entry.validator());
}
inline const ParameterList &listOf(const Teuchos::ParameterEntry &entry) {
  return Teuchos::getValue<ParameterList>(entry);
}

}  // namespace Kairos::Details

#endif
