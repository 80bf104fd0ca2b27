from argparse import Namespace

from pyg_oneshot.cli import common
from pyg_oneshot.io.output import printable, write_line, write_object, write_rows


def run(args: Namespace) -> None:
    graph = common.read_graph(args)
    counts = {
        "entities": len(graph.entities),
        "relations": len(graph.relations),
        "triples": len(graph.facts),
        "named": sum(label in graph.names for label in graph.entities),
        "types": len({kind for kinds in graph.types.values() for kind in kinds}),
        "skipped_literals": graph.skipped_literals,
    }
    sizes = graph.relation_sizes().tolist()
    relations = sorted(zip(graph.relations, sizes, strict=True), key=lambda row: -row[1])
    if args.format == "json":
        found = {**counts, "files": graph.files, "triples_by_relation": dict(relations)}
        write_object(found, args.output)
    else:
        say = write_line if args.format == "table" and not args.output else common.log.info
        for file in graph.files:
            columns = f", columns {', '.join(file['columns'])}" if file["columns"] else ""
            say(printable(f"{file['file']}: read as {file['layout']}{columns}"))
        rows = [(name, count, "") for name, count in counts.items()]
        rows += [("triples", count, name) for name, count in relations]
        write_rows(("what", "count", "relation"), rows, args.format, args.output)
