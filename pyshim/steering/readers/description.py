"""What `steering inspect` shows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from steering.readers.model import Model


@dataclass(frozen=True, repr=False)
class Description:
    """The sites, widths and outputs of a model, as read."""

    model: Model

    def json(self) -> dict[str, Any]:
        """The description as plain data."""
        model = self.model
        layers = {site.name: number for number, site in enumerate(model.layers)}
        return {
            "model": str(model.path),
            "model_sha256": model.sha256,
            "inputs": model.inputs,
            "input_shape": list(model.input_shape),
            "weights": model.weight_count,
            "precision": model.precision,
            "layers": [
                {"layer": k, "name": site.name, "width": site.width}
                for k, site in enumerate(model.layers)
            ],
            "sites": [
                {"name": name, "layer": layers.get(name), **about._asdict()}
                for name, about in model.names.items()
            ],
            "outputs": [output._asdict() for output in model.outputs],
            "assumptions": list(model.assumptions),
        }

    def __repr__(self) -> str:
        model = self.model
        shape = " × ".join(map(str, model.input_shape))
        sites = [
            (
                "" if site["layer"] is None else site["layer"],
                site["width"],
                site["operator"],
                site["name"],
                ", ".join(site["modules"]),
            )
            for site in self.json()["sites"]
        ]
        outputs = [
            (
                f"{output.offset}–{output.offset + output.width - 1}"
                if output.width > 1
                else output.offset,
                output.width,
                output.name,
                f'logits before {output.final}; needs margins = "logits"' if output.final else "",
            )
            for output in model.outputs
        ]
        parts = [
            f"{model.path.name}: {model.inputs} inputs ({shape}), {model.output_width} outputs, "
            f"{model.weight_count:,} weights ({model.precision})",
            _table(("layer", "width", "operator", "site", "module"), sites),
            _table(("indices", "width", "output", "note"), outputs),
            "\n".join(f"assumption: {assumption}" for assumption in model.assumptions),
        ]
        return "\n\n".join(part for part in parts if part)


def _table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Aligned columns, less the empty ones, with control characters in names made visible."""
    cells = [
        [text if text.isprintable() else repr(text) for text in map(str, row)]
        for row in (header, *rows)
    ]
    columns = [column for column in zip(*cells, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    return "\n".join(
        "  ".join(map(str.ljust, row, widths)).rstrip() for row in zip(*columns, strict=True)
    )
