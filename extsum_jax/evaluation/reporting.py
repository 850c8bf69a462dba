"""Tables, bar charts and training curves from the evaluations that runs have saved."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from etils import epath

from extsum_jax.errors import InputError
from extsum_jax.evaluation.outputs import OutputFolder
from extsum_jax.evaluation.plots import Bar, plot_bars, plot_losses
from extsum_jax.evaluation.protocols import PROTOCOLS
from extsum_jax.evaluation.report_rows import Cell, Row, collect, row_order
from extsum_jax.evaluation.results import Setting
from extsum_jax.evaluation.stored import OWN_METRIC, StoredRow, stored_rows
from extsum_jax.evaluation.systems import AUC_TITLES
from extsum_jax.evaluation.tables import Rows, csv_table, latex_table
from extsum_jax.rouge.scoring import METRIC_TITLES
from extsum_jax.saved.files import MANIFEST, ModelFolder
from extsum_jax.saved.models import origin_of
from extsum_jax.system.markdown import markdown_table, markdown_text
from extsum_jax.system.storage import Location, absolute
from extsum_jax.system.terminal import printable

_SHOWN = ("rouge1", "rouge2", "rougeLsum")
_INTERVALS = "F1 with 95% intervals over the documents."
_SEEDS = "± is the standard deviation over seeds, whose intervals are averaged."
_REMATCHED = "Baselines were run at each system's length; each is shown where its R-1 was highest."
Tables = Mapping[Setting, Mapping[str, Row]]


def report(runs: Location | Sequence[Location], output: Location = "report") -> str:
    """Write the report into `output` and return its Markdown.

    Each of `runs` is a workdir, a folder of them, or a folder written by `evaluate --output`.
    Runs that differ only in seed become one row, with their mean and standard deviation.
    """
    given = runs if isinstance(runs, Sequence) and not isinstance(runs, str) else [runs]
    stored: list[StoredRow] = []
    origins: dict[epath.Path, dict[str, Any]] = {}
    for folder in sorted(set(map(absolute, given))):
        models = [path.parent for at in ("", "*/") for path in folder.glob(at + MANIFEST)]
        trained = [files for files in map(ModelFolder, models) if files.is_run]
        origins |= {files.path: origin_of(files) for files in trained}
        found = [row for home in {folder, *models} for row in stored_rows(home)]
        if not found and not trained:
            raise InputError(f"{folder} holds no evaluation. Run `extsum evaluate` on it first.")
        stored += found
    tables, run_names, rematched = collect(stored, origins)

    titles, sections, latex, files = _titles(tables), [], [], {}
    for protocol in PROTOCOLS:
        if not (part := {s: rows for s, rows in tables.items() if s.protocol == protocol}):
            continue
        sections.append(f"## {protocol} protocol")
        for setting, rows in part.items():
            has_seeds = any(row.runs > 1 for row in rows.values())
            notes = [_INTERVALS] + [_SEEDS] * has_seeds + [_REMATCHED] * (setting in rematched)
            table, title, about = _table(rows), titles[setting], " ".join(notes)
            sections += [f"### {markdown_text(title)}", about, markdown_table(table)]
            latex.append(latex_table(table, f"{title}, {protocol} protocol. {about}"))
        files[f"{protocol}.png"] = _chart(protocol, part, titles)
        sections.append(f"![ROUGE of each system]({protocol}.png)")
    if run_names:
        ordered = sorted(run_names, key=lambda run: (row_order(run_names[run]), run))
        files["losses.png"] = plot_losses(ordered, [run_names[run] for run in ordered])
        sections += ["## Training", "![Loss and validation ROUGE](losses.png)"]
    if untested := sorted(set(run_names.values()).difference(*tables.values()), key=row_order):
        sections.append(f"Not evaluated: {'; '.join(map(markdown_text, untested))}.")
    text = "\n\n".join(sections) + "\n"
    texts = {"md": text, "csv": csv_table(_csv_rows(tables, titles)), "tex": "\n".join(latex)}
    files |= {f"report.{kind}": each.encode(errors="replace") for kind, each in texts.items()}
    OutputFolder(epath.Path(output), "report", _format_1_files).replace(files)
    return text


def _format_1_files(folder: epath.Path) -> list[str]:
    text = (folder / "report.md").read_text("utf-8")
    pictures = [f"{name}.png" for name in (*PROTOCOLS, "losses") if f"]({name}.png)" in text]
    is_ours = (folder / "report.csv").read_bytes().startswith(b"protocol,test,system,runs,")
    return ["report.md", "report.csv", *pictures] if is_ours and pictures else []


def _titles(tables: Tables) -> dict[Setting, str]:
    """Two test sets that share a name are told apart by their content."""
    uses = Counter((setting.protocol, setting.title) for setting in tables)
    return {
        setting: f"{setting.title} ({printable(setting.fingerprint[:6])})"
        if uses[setting.protocol, setting.title] > 1
        else setting.title
        for setting in tables
    }


def _table(rows: Mapping[str, Row]) -> Rows:
    held = sorted({key for row in rows.values() for key in row.cells})
    columns = [(key, METRIC_TITLES[key], ".1f") for key in _SHOWN] + [("words", "Words", ".0f")]
    columns += [(key, AUC_TITLES[key], ".3f") for key in held if key == "token_auc"]
    columns += [(k, k.removeprefix(OWN_METRIC), ".3g") for k in held if k.startswith(OWN_METRIC)]
    table = [["System", *(title for _, title, _ in columns)]]
    for name, row in rows.items():
        table.append([name, *(_shown(row.cells.get(key), style) for key, _, style in columns)])
    return table


def _shown(cell: Cell | None, style: str) -> str:
    if cell is None:
        return ""
    deviation = "" if cell.deviation is None else f" ± {cell.deviation:{style}}"
    bounds = " to ".join(format(bound, style) for bound in cell.interval or ())
    return f"{cell.mean:{style}}{deviation}" + (f" ({bounds})" if bounds else "")


def _chart(protocol: str, tables: Tables, titles: Mapping[Setting, str]) -> bytes:
    def bar(row: Row | None, key: str) -> Bar | None:
        if row is None or (interval := row.cells[key].interval) is None:
            return None
        return Bar(row.cells[key].mean, *interval)

    systems = sorted({name for rows in tables.values() for name in rows}, key=row_order)
    panels = {
        titles[setting]: {
            METRIC_TITLES[key]: [bar(rows.get(name), key) for name in systems] for key in _SHOWN
        }
        for setting, rows in tables.items()
    }
    return plot_bars(f"{protocol} protocol", systems, panels)


def _csv_rows(tables: Tables, titles: Mapping[Setting, str]) -> Rows:
    """The first columns stay where the first release had them."""
    held = {key for rows in tables.values() for row in rows.values() for key in row.cells}
    own = sorted(key for key in held if key.startswith(OWN_METRIC))
    parts = [f"{key}_{kind}" for key in METRIC_TITLES for kind in ("precision", "recall")]
    spread = [*METRIC_TITLES, *AUC_TITLES, "words", "redundancy", *own]
    columns = [(key, end) for key in spread for end in ("", "_sd")]
    columns += [(key, end) for key in (*METRIC_TITLES, *own) for end in ("_low", "_high")]
    columns += [(key, "") for key in parts]

    def number(cell: Cell | None, end: str) -> str:
        if cell is None:
            return ""
        low, high = cell.interval or (0, 0)
        values = {"": cell.mean, "_sd": cell.deviation or 0, "_low": low, "_high": high}
        return f"{values[end]:.4f}"

    table = [["protocol", "test", "system", "runs", *(key + end for key, end in columns)]]
    for setting, rows in tables.items():
        for name, row in rows.items():
            numbers = [number(row.cells.get(key), end) for key, end in columns]
            table.append([setting.protocol, titles[setting], name, str(row.runs), *numbers])
    return table
