"""The plasTeX package of the site: the audit, links to the Lean source, figures and the graph."""

import textwrap
from typing import Any

from jinja2 import Template
from plasTeX import Command
from plasTeX.Logging import getLogger
from plasTeX.PackageResource import PackageCss, PackageTemplateDir
from pygraphviz import AGraph

from blueprint_audit import ROOT, Node, declarations, faults

WEB = ROOT / "blueprint/src/web"
MODULES = ["Steering", "Steering.Examples.Headlines"]


class plot(Command):
    r"""\plot{name}{description}: a figure that an experiment's report.py wrote."""

    args = "name:str description:str"


class headline(Command):
    r"""\headline{text}: a heading on the front page, which stays out of the contents."""

    args = "self"
    blockType = True


def as_node(statement: Any) -> Node:
    data = statement.userdata
    definition = statement.thmName == "definition"
    proof = data["proved_by"].userdata if "proved_by" in data else {}
    return Node(
        label=statement.id,
        names=data.get("leandecls", []),
        definition=definition,
        leanok=bool(data.get("leanok") and (definition or proof.get("leanok"))),
        uses=[used.id for used in data.get("uses", [])],
        proof_uses=[used.id for used in proof.get("uses", [])],
    )


def draw(graph: Any) -> str:
    """The dependency graph as SVG, laid out here so that the page needs no layout engine."""
    dot = AGraph(directed=True, rankdir="LR", ranksep=0.3, nodesep=0.14, bgcolor="transparent")
    dot.node_attr.update(fontname="Helvetica", fontsize=11, shape="box", margin="0.1,0.05")
    dot.edge_attr.update(color="#8a94a0", arrowsize=0.6)
    for node in sorted(graph.nodes, key=lambda node: node.id):
        definition = node.thmName == "definition"
        dot.add_node(
            node.id,
            id=f"node-{node.id}",
            label="\\n".join(textwrap.wrap(node.title.textContent, 16)),
            style="filled" if definition else "filled,rounded",
            fillcolor="#e8eef7" if definition else "#cdeedd",
            color="#51688a" if definition else "#0b7a4b",
        )
    for edges, style in ((graph.edges, "dashed"), (graph.proof_edges, "solid")):
        dot.add_edges_from(sorted((used.id, user.id) for used, user in edges), style=style)
    svg: str = dot.tred(copy=True).draw(format="svg", prog="dot").decode()
    return svg[svg.index("<svg") :]


def ProcessOptions(options: dict[str, Any], document: Any) -> None:
    nodes: list[Node] = []

    def graph() -> Any:
        return document.userdata["dep_graph"]["graphs"][document]

    def collect() -> None:
        nodes.extend(sorted(map(as_node, graph().nodes), key=lambda node: node.label))

    def audit_and_link() -> None:
        known = declarations(nodes, MODULES)
        for fault in faults(nodes, known):
            getLogger().error(fault)
        for statement in graph().nodes:
            statement.userdata["lean_urls"] = [
                (
                    name.removeprefix("Steering."),
                    f"source/{known[name].module}.html#L-{known[name].line}",
                )
                for name in statement.userdata.get("leandecls", [])
                if name in known
            ]
        document.userdata["graph_svg"] = draw(graph())

    # At 150 leanblueprint merges each proof's \uses into its statement's, and makes its own links.
    document.addPostParseCallbacks(140, collect)
    document.addPostParseCallbacks(160, audit_and_link)
    document.userdata["lean_links"] = Template((WEB / "lean.html").read_text(encoding="utf-8"))
    document.addPackageResource(
        [PackageCss(path=WEB / "site.css"), PackageTemplateDir(path=WEB / "templates")]
    )
