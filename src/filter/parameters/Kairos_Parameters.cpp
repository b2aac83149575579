// YAML and XML to a ParameterList. Both are followed only as deep as the schema goes.
#include "Kairos_Parameters.hpp"

#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <Teuchos_StringInputSource.hpp>
#include <Teuchos_XMLObject.hpp>
#include <cstdio>
#include <cstring>
#include <memory>
#include <set>

#include "core/Kairos_Fault.hpp"
#include "parameters/Kairos_Keys.hpp"

namespace Kairos {
namespace Details {
namespace {

constexpr size_t mostBytes = size_t(4) << 20;  // of the text, and of what its aliases expand to
constexpr size_t mostXmlTags = 20000;          // Teuchos frees nested tags recursively
constexpr int mostMerges = 16;

std::string causeOf(const YAML::Exception &error) {
  return dynamic_cast<const YAML::DeepRecursion *>(&error) ? "the lists or maps are nested too deeply" : error.msg;
}

void requireNew(std::set<std::string> &seen, const Key &key) {
  if (!seen.insert(key.name()).second) fail(KAIROS_ERROR_PARAMETER, key.path(), " is given twice");
}

/// An application's own sections may stand beside "Kairos". One that `read` takes as a valid setting of Kairos was
/// probably meant to be inside, and passing over it would change the analysis in silence.
template <class Read>
void requireForeign(const std::string &name, const char *advice, const Read &read) {
  try {
    ParameterList trial;
    read(trial);
  } catch (const Error &) {
    return;
  }
  fail(KAIROS_ERROR_PARAMETER, "\"", name, "\" stands beside \"Kairos\", but is one of its settings; ", advice);
}

class YamlReader {
 public:
  explicit YamlReader(ParameterList &list) : list_(list) {}
  int line() const { return line_; }

  void readDocument(const YAML::Node &top) {
    if (!top.IsMap() || !top["Kairos"]) return read(top, Key());
    bool seen = false;
    for (const auto &item : top) {
      line_ = item.first.Mark().line + 1;
      const std::string &name = item.first.Scalar();
      if (name != "Kairos") {
        if (item.second.IsNull()) continue;
        requireForeign(name, "indent it to put it inside",
                       [&](ParameterList &trial) { YamlReader(trial).read(item.second, Key().child(name)); });
        continue;
      }
      if (std::exchange(seen, true)) fail(KAIROS_ERROR_PARAMETER, "Kairos is given twice");
      read(item.second, Key());
    }
  }

  void read(const YAML::Node &node, const Key &key) {
    if (!key.isSection()) return key.set(list_, valuesOf(node, key));
    if (!node.IsMap() && !node.IsNull()) {
      fail(KAIROS_ERROR_PARAMETER, key.path().empty() ? "Kairos" : key.path(),
           " must hold lines of the form \"Key: value\"");
    }
    std::set<std::string> settled;
    readEntries(node, key, settled, 0);
  }

 private:
  /// A map's own keys outrank those that it merges, and earlier merges later ones.
  void readEntries(const YAML::Node &map, const Key &section, std::set<std::string> &settled, int merges) {
    std::set<std::string> seen;
    std::vector<YAML::Node> merged;
    for (const auto &item : map) {
      line_ = item.first.Mark().line + 1;
      if (counted(item.first) == "<<" && item.first.Tag() == "?") {
        if (!item.second.IsSequence()) merged.push_back(item.second);
        for (size_t i = 0; item.second.IsSequence() && i < item.second.size(); i++) merged.push_back(item.second[i]);
        continue;
      }
      const Key child = section.child(item.first.Scalar());
      requireNew(seen, child);
      if (settled.insert(child.name()).second) read(item.second, child);
    }
    for (const YAML::Node &other : merged) {
      counted(other);
      if (!other.IsMap() || merges == mostMerges)
        fail(KAIROS_ERROR_PARAMETER, "the merge key << must name maps, which merge others ", mostMerges,
             " deep at most");
      readEntries(other, section, settled, merges + 1);
    }
  }

  Strings valuesOf(const YAML::Node &node, const Key &key) {
    if (node.IsScalar()) return {counted(node)};
    if (!node.IsSequence()) fail(KAIROS_ERROR_PARAMETER, key.path(), ": give ", key.rule().expectation());
    Strings values;
    for (const auto &element : node) {
      if (!element.IsScalar()) fail(KAIROS_ERROR_PARAMETER, key.path(), ": give ", key.rule().expectation());
      values.push_back(counted(element));
    }
    return values;
  }

  const std::string &counted(const YAML::Node &scalar) {
    bytes_ += scalar.Scalar().size() + 1;
    if (bytes_ > mostBytes) fail(KAIROS_ERROR_PARAMETER, "the aliases expand to more than ", mostBytes >> 20, " MiB");
    return scalar.Scalar();
  }

  ParameterList &list_;
  int line_ = 1;
  size_t bytes_ = 0;
};

/// YAML::Load ignores all but the first document, and YAML::LoadAll can loop for ever on a stray comma.
void requireOneDocument(const std::string &text) {
  struct Watcher : YAML::EventHandler {
    using Mark = const YAML::Mark &;
    using Text = const std::string &;
    int documents = 0;
    void content(Mark mark) const {
      if (documents > 1) throw YAML::ParserException(mark, "a second document starts here; there must be only one");
    }
    void OnDocumentStart(Mark mark) override {
      if (++documents > 8) content(mark);
    }
    void OnScalar(Mark mark, Text, YAML::anchor_t, Text) override { content(mark); }
    void OnSequenceStart(Mark mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override { content(mark); }
    void OnMapStart(Mark mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override { content(mark); }
    void OnDocumentEnd() override {}
    void OnNull(Mark, YAML::anchor_t) override {}
    void OnAlias(Mark, YAML::anchor_t) override {}
    void OnSequenceEnd() override {}
    void OnMapEnd() override {}
  } watcher;
  std::istringstream stream(text);
  for (YAML::Parser parser(stream); parser.HandleNextDocument(watcher);) {
  }
}

void readYaml(std::string text, ParameterList &list) {
  // A lone CR ends a line in YAML, but not to yaml-cpp. In UTF-16, which has NULs, that byte may be part of a letter.
  for (size_t i = text.find('\0') == std::string::npos ? 0 : text.size(); i < text.size(); i++) {
    if (text[i] == '\r' && text[i + 1] != '\n') text[i] = '\n';
  }
  YamlReader reader(list);
  try {
    requireOneDocument(text);
    reader.readDocument(YAML::Load(text));
  } catch (const YAML::Exception &error) {
    const bool tabs = text.find("\n\t") != std::string::npos, unbroken = text.find("\u00A0") != std::string::npos;
    fail(KAIROS_ERROR_PARAMETER, "line ", error.mark.line + 1, ": ", causeOf(error),
         tabs       ? " (indent with spaces, not tabs)"
         : unbroken ? " (the text has no-break spaces; use plain ones)"
                    : "");
  } catch (const Error &error) {
    fail(error.status(), "line ", reader.line(), ": ", error.what());
  }
}

std::string trimmed(const std::string &text) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(" \t\r\n") + 1 - first);
}

/// Teuchos writes an array as "{a, b}".
Strings xmlValues(const std::string &attribute, const Rule &rule) {
  const std::string value = trimmed(attribute);
  if (!rule.isList() || value.size() < 2 || value.front() != '{' || value.back() != '}') return {value};
  Strings values;
  std::istringstream elements(trimmed(value.substr(1, value.size() - 2)));
  for (std::string element; std::getline(elements, element, ',');) values.push_back(trimmed(element));
  return values;
}

/// A list that took its defaults from the schema has its rules, and placeholders for the settings without a default.
bool standsForUnset(const Teuchos::XMLObject &parameter, const Rule &rule) {
  return parameter.hasAttribute("validatorId") &&
         parameter.getAttribute("value") == Teuchos::toString(rule.placeholder());
}

void readXmlSection(const Teuchos::XMLObject &xml, const Key &section, ParameterList &list);

void readXmlEntry(const Teuchos::XMLObject &xml, const Key &key, ParameterList &list) {
  if (key.isSection() && xml.getTag() == "ParameterList") {
    readXmlSection(xml, key, list);
  } else if (!key.isSection() && xml.getTag() == "Parameter" && xml.hasAttribute("value")) {
    if (!standsForUnset(xml, key.rule())) key.set(list, xmlValues(xml.getAttribute("value"), key.rule()));
  } else {
    fail(KAIROS_ERROR_PARAMETER, key.path().empty() ? "Kairos" : key.path(), " must be a ",
         key.isSection() ? "<ParameterList>" : "<Parameter> with a value");
  }
}

std::vector<Teuchos::XMLObject> entriesOf(const Teuchos::XMLObject &xml) {
  std::vector<Teuchos::XMLObject> entries;
  for (int i = 0; i < xml.numChildren(); i++) {
    const Teuchos::XMLObject &child = xml.getChild(i);
    if (child.getTag() == "Validators") continue;  // Teuchos' writer adds it
    if (!child.hasAttribute("name")) fail(KAIROS_ERROR_PARAMETER, "a <", child.getTag(), "> has no name");
    entries.push_back(child);
  }
  return entries;
}

void readXmlSection(const Teuchos::XMLObject &xml, const Key &section, ParameterList &list) {
  std::set<std::string> seen;
  for (const Teuchos::XMLObject &entry : entriesOf(xml)) {
    const Key key = section.child(entry.getAttribute("name"));
    requireNew(seen, key);
    readXmlEntry(entry, key, list);
  }
}

void readXmlDocument(const Teuchos::XMLObject &top, ParameterList &list) {
  const std::vector<Teuchos::XMLObject> entries = entriesOf(top);
  const auto isOwn = [](const Teuchos::XMLObject &entry) { return entry.getAttribute("name") == "Kairos"; };
  const auto own = std::count_if(entries.begin(), entries.end(), isOwn);
  if (own == 0) return readXmlSection(top, Key(), list);
  if (own > 1) fail(KAIROS_ERROR_PARAMETER, "Kairos is given twice");

  for (const Teuchos::XMLObject &entry : entries) {
    const std::string &name = entry.getAttribute("name");
    if (isOwn(entry)) {
      readXmlEntry(entry, Key(), list);
    } else {
      requireForeign(name, "move it inside",
                     [&](ParameterList &trial) { readXmlEntry(entry, Key().child(name), trial); });
    }
  }
}

void readXml(const std::string &text, ParameterList &list) {
  if (size_t(std::count(text.begin(), text.end(), '<')) > mostXmlTags) {
    fail(KAIROS_ERROR_PARAMETER, "the XML has more than ", mostXmlTags, " tags");
  }
  Teuchos::XMLObject top;
  try {
    top = Teuchos::StringInputSource(text).getObject();
  } catch (const std::exception &error) {
    const std::string report = trimmed(error.what());  // its last line is the cause; the others place it in Teuchos
    fail(KAIROS_ERROR_PARAMETER, report.substr(report.rfind('\n') + 1));
  }
  if (top.isEmpty() || top.getTag() != "ParameterList")
    fail(KAIROS_ERROR_PARAMETER, "the XML must be one <ParameterList>");
  readXmlDocument(top, list);
}

}  // namespace

void setFromYaml(ParameterList &list, const Key &key, const std::string &value) {
  // A text stays as it was typed, unless it is quoted or a list.
  const bool literal = !key.isSection() && value.find_first_of("[\"'") != 0;
  if (literal) return key.set(list, {key.rule().isText() ? value : trimmed(value)});
  try {
    ParameterList changed = list;
    YamlReader(changed).read(YAML::Load(value), key);
    list = changed;
  } catch (const YAML::Exception &error) {
    fail(KAIROS_ERROR_PARAMETER, key.path(), ": ", causeOf(error));
  }
}

}  // namespace Details

Teuchos::RCP<Teuchos::ParameterList> parseParameters(const std::string &text) {
  using namespace Details;
  if (text.size() > mostBytes) fail(KAIROS_ERROR_PARAMETER, "the settings are longer than ", mostBytes >> 20, " MiB");
  auto list = Teuchos::parameterList("Kairos");
  const size_t start = text.find_first_not_of("\xEF\xBB\xBF \t\r\n");
  if (start != std::string::npos && text[start] == '<') {
    readXml(text.substr(start), *list);
  } else {
    readYaml(text, *list);
  }
  return list;
}

Teuchos::RCP<Teuchos::ParameterList> readParameters(const std::string &path) {
  using namespace Details;
  const std::unique_ptr<FILE, int (*)(FILE *)> file(std::fopen(path.c_str(), "rb"), std::fclose);
  std::string text;
  for (char block[4096]; file && text.size() <= mostBytes && !std::feof(file.get()) && !std::ferror(file.get());) {
    text.append(block, std::fread(block, 1, sizeof block, file.get()));
  }
  if (!file || std::ferror(file.get())) fail(KAIROS_ERROR_PARAMETER, path, ": ", std::strerror(errno));
  try {
    return parseParameters(text);
  } catch (const Error &error) {
    fail(error.status(), path, ": ", error.what());
  }
}

}  // namespace Kairos
