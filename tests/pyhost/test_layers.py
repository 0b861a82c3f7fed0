import ast
from collections import defaultdict
from graphlib import TopologicalSorter

from thermocount.paths import PACKAGE


def test_imports_between_the_packages_parts_run_one_way():
    needs = defaultdict(set)
    for file in PACKAGE.rglob("*.py"):
        part = file.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("thermocount"):
                needs[part] |= {f"{node.module}.{name.name}".split(".")[1] for name in node.names} - {part}
    order = list(TopologicalSorter(needs).static_order())  # A cycle raises, and names its members.
    assert order.index("model") < order.index("detector") < order.index("evaluation") < order.index("tasks")
