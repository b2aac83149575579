"""The includes in src/ point down the layers of doc/architecture.md, and no modules include each other in a circle.

A module is the files of one folder whose names differ only in their extension, such as grid.c and grid.h.
"""

import re
from graphlib import CycleError, TopologicalSorter
from pathlib import PurePosixPath

import pytest

# From the top down. The folders of one line may use each other, and a file belongs to the longest folder that holds it.
LAYERS = [
    ["src/command"],
    ["src/cycle"],
    ["src/cycle/output"],
    ["src/cycle/observations"],
    ["src/cycle/state"],
    ["src/cycle/dataset"],
    ["src/cycle/grid"],
    ["src/cycle/config"],
    ["src/cycle/support"],
    ["c_api"],
    ["src/filter/analysis"],
    ["src/filter/method"],
    ["src/filter/localization", "src/filter/observation"],
    ["src/filter/ensemble"],
    ["src/filter/solver"],
    ["src/filter/parameters"],
    ["src/filter/core"],
]
INTERFACE = PurePosixPath("c_api/kairos.h")
INCLUDE_ROOTS = ["src", "src/cycle", "src/filter"]
EXTENSIONS = {".c", ".h", ".cpp", ".hpp", ".cu", ".cuh"}


def find_includes(sources):
    """Lists the pairs of a file and a file that it includes. `sources` has the text of each path."""
    by_name = {path.name: path for path in sources}  # The public headers are included by their names alone.
    includes = []
    for path, text in sources.items():
        for mark, name in re.findall(r'^\s*#\s*include\s*(["<])([^">]+)', text, re.MULTILINE):
            places = [path.parent / name, *(PurePosixPath(root, name) for root in INCLUDE_ROOTS)]
            if name.lower().startswith("kairos"):
                places.append(by_name.get(name))
            found = [place for place in places if place in sources]
            assert found or mark == "<", f"{path} includes {name}, which is not to be found"
            includes += [(path, place) for place in found[:1]]
    return includes


def depth_of(path):
    holders = [(len(f), depth) for depth, folders in enumerate(LAYERS) for f in folders if path.is_relative_to(f)]
    assert holders, f"{path} is in no layer"
    return max(holders)[1]


def is_allowed(path, included):
    bypasses_interface = depth_of(path) < depth_of(INTERFACE) <= depth_of(included) and included != INTERFACE
    return depth_of(included) >= depth_of(path) and not bypasses_interface


def find_violations(includes):
    return [f"{path} includes {included}" for path, included in includes if not is_allowed(path, included)]


def find_circles(includes):
    """Lists circles until no other is left."""
    uses = {}
    for path, included in sorted(includes):
        user, used = str(path.with_suffix("")), str(included.with_suffix(""))
        if user != used:
            uses.setdefault(user, {})[used] = None

    circles = []
    while True:
        try:
            TopologicalSorter(uses).prepare()
            return circles
        except CycleError as error:
            circle = error.args[1][::-1]
            circles.append(" -> ".join(circle))
            del uses[circle[0]][circle[1]]


@pytest.fixture(scope="module")
def includes(root):
    paths = [path for path in [*root.glob("src/**/*"), *root.glob("c_api/*")] if path.suffix in EXTENSIONS]
    return find_includes({PurePosixPath(path.relative_to(root)): path.read_text("utf-8") for path in sorted(paths)})


def test_includes_point_down(includes):
    violations = find_violations(includes)
    assert includes and not violations, "\n".join(violations)


def test_no_modules_form_a_circle(includes):
    circles = find_circles(includes)
    assert includes and not circles, "\n".join(circles)


def test_each_kind_of_fault_is_found():
    sources = {
        "c_api/kairos.h": "",
        "src/filter/core/isa.h": "",
        "src/cycle/grid/grid.h": "#include <kairos.h>\n#include <math.h>",
        "src/cycle/grid/grid.c": '#include "grid/grid.h"\n#include "links.h"',
        "src/cycle/grid/links.h": '#include "grid/grid.h"',
        "src/cycle/support/text.c": '#include "grid/grid.h"\n#include "core/isa.h"',
    }
    includes = find_includes({PurePosixPath(path): text for path, text in sources.items()})
    assert find_violations(includes) == [
        "src/cycle/support/text.c includes src/cycle/grid/grid.h",
        "src/cycle/support/text.c includes src/filter/core/isa.h",
    ]
    assert find_circles(includes) == ["src/cycle/grid/grid -> src/cycle/grid/links -> src/cycle/grid/grid"]
