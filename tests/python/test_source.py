import ast
import graphlib
import re
from pathlib import Path

import causalgan

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "app/python/causalgan"


def imported_modules(file):
    """Includes the imports inside functions, and those that only a type checker follows."""
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            home = ".".join(filter(None, ["causalgan" if node.level else "", node.module]))
            for alias in node.names:
                is_module = home == "causalgan" and (PACKAGE / f"{alias.name}.py").exists()
                yield f"{home}.{alias.name}" if is_module else home


def test_no_modules_import_each_other_in_a_circle():
    imports = {
        f"causalgan.{file.stem}".removesuffix(".__init__"): set(imported_modules(file))
        for file in PACKAGE.glob("*.py")
    }
    assert {"causalgan.training", "causalgan.pytorch"} <= imports["causalgan.run"]
    graphlib.TopologicalSorter(imports).prepare()


def test_the_version_is_the_projects():
    declared = re.search(r"project\(causalgan VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
    assert causalgan.__version__ == declared[1]
