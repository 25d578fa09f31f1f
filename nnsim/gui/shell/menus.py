"""Every command of the window, by menu."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, get_args

from PySide6.QtWidgets import QApplication

from nnsim.autofit.modelling import study_in
from nnsim.experiments.pruning import Pruning, Rewiring
from nnsim.families import TEMPLATES
from nnsim.gui.canvas.tools import Tool
from nnsim.gui.parts import theme
from nnsim.gui.parts.pictures import print_picture
from nnsim.gui.parts.widgets import ARROWS
from nnsim.gui.shell.commands import Command, Menus
from nnsim.gui.training.scripting import copy_as_python
from nnsim.gui.training.worker import Pace
from nnsim.gui.views.registry import VIEWS
from nnsim.locations import examples
from nnsim.network.layers import Edge
from nnsim.patterns.generators import GENERATORS
from nnsim.views.curves import shown_runs

if TYPE_CHECKING:
    from nnsim.gui.shell.window import Window

_EXAMPLES = {
    "XOR": ("xor.net", "xor.pat"),
    **{
        f"Encoder {sizes}": (f"encoder_{sizes}.net", f"encoder_{sizes[0]}.pat")
        for sizes in ("4-2-4", "4-3-4", "8-3-8", "8-4-8")
    },
    "Font": ("font_untrained.net", "font.pat"),
}
_TABLE_EXAMPLES = {
    "Bank customers": ("bank_customers.csv",),
    "Mailing (synthetic)": ("synthetic_mailing.csv.gz", "mailing_payoffs.csv"),
    "Coupons (synthetic)": ("synthetic_coupons.csv.gz", "coupon_payoffs.csv"),
}
_DIRECTIONS = {key.name.removeprefix("Key_"): step for key, step in ARROWS.items()}


def menus_for(window: Window) -> Menus:
    return (
        _file(window)
        | _edit(window)
        | _network(window)
        | _patterns(window)
        | _table(window)
        | _train(window)
        | _view(window)
    )


def _file(window: Window) -> Menus:
    files, document = window.files, window.document
    return {
        "&File": [
            Command("New project", files.new, "Ctrl+N"),
            Command("New window", window.another_wanted.emit, "Ctrl+Shift+N"),
        ],
        "File/New network": [
            Command(f"{each.title}…", partial(files.new_network, key)) for key, each in TEMPLATES.items()
        ],
        "File//": [Command("Open…", files.choose_and_open, "Ctrl+O", id="open")],
        "File/Open recent": [],
        "File/Open example": [
            *(
                Command(f"{title} example", partial(files.open, [examples() / name for name in names]), id=names[0])
                for title, names in _EXAMPLES.items()
            ),
            None,
            *(
                Command(f"{title} example", partial(window.tables.open_example, *names), id=names[0])
                for title, names in _TABLE_EXAMPLES.items()
            ),
        ],
        "File/": [
            Command("Load an extension…", window.extensions.choose),
            None,
            Command("Save", files.save, "Ctrl+S"),
            Command("Save as…", files.save_as, "Ctrl+Shift+S"),
            Command("Export network…", files.export_network, "", lambda: document.network.n_units),
            Command("Save a report of the model…", window.tables.save_report, "", lambda: document.project.recipe),
            Command("Export model…", files.export_network, "", lambda: document.project.recipe),
            Command("Export patterns…", files.export_patterns, "", lambda: document.patterns, id="export-patterns"),
            Command(
                "Export results…",
                files.export_results,
                "",
                lambda: document.patterns and document.network.n_units,
            ),
            None,
            Command(
                "Export the canvas…",
                lambda: files.export_picture("Network", *window.network_editor.slide()),
                "",
                lambda: document.network.n_units,
                id="export-canvas",
            ),
            Command(
                "Export the graph…",
                window.graph.export,
                "",
                lambda: shown_runs(document.project.runs),
                id="export-graph",
            ),
            Command(
                "Print the canvas…",
                lambda: print_picture(window, *window.network_editor.slide()),
                "Ctrl+P",
                lambda: document.network.n_units,
            ),
            None,
            Command("Close window", window.close, "Ctrl+W"),
            Command("Quit", QApplication.closeAllWindows, "Ctrl+Q"),
        ],
    }


def _edit(window: Window) -> Menus:
    document, editor = window.document, window.network_editor

    def has_selection() -> object:
        return (
            len(document.units) + len(document.links) or document.note is not None
            if window.shows_canvas
            else window.page is not window.data_page or document.patterns
        )

    def editing(title: str, shortcut: str, *actions: str, is_enabled: Callable[[], object] = has_selection) -> Command:
        def run() -> None:
            for action in filter(None, map(window.editing, actions)):
                action()

        def can_run() -> object:
            return all(map(window.editing, actions)) and is_enabled()

        return Command(title, run, shortcut, can_run, id="-".join(actions))

    def on_canvas(title: str, run: Callable[[], object], shortcut: str) -> Command:
        return Command(title, run, shortcut, lambda: window.shows_canvas)

    def has_units() -> object:
        return window.shows_canvas and len(document.units)

    return {
        "&Edit": [
            Command("Undo", document.undo, "Ctrl+Z", lambda: document.history.undo_title, id="undo"),
            Command("Redo", document.redo, "Ctrl+Shift+Z; Ctrl+Y", lambda: document.history.redo_title, id="redo"),
            None,
            editing(
                "Cut",
                "Ctrl+X",
                "copy",
                "delete",
                is_enabled=lambda: has_units() if window.shows_canvas else has_selection(),
            ),
            editing("Copy", "Ctrl+C", "copy"),
            editing("Paste", "Ctrl+V", "paste", is_enabled=lambda: True),
            editing("Duplicate", "Ctrl+D", "duplicate"),
            editing("Delete", "Del; Backspace", "delete"),
            None,
            editing("Select all", "Ctrl+A", "select_all", is_enabled=lambda: True),
            on_canvas("Select nothing", window.escape, "Esc"),
        ],
        "Edit/Select": [
            on_canvas("Next layer or step", partial(window.step_on, 1), "PgDown"),
            on_canvas("Previous layer or step", partial(window.step_on, -1), "PgUp"),
            on_canvas("Also the next layer", partial(editor.select_layer, 1, True), "Shift+PgDown"),
            on_canvas("Next unit or link", partial(editor.select_next, 1), "Down"),
            on_canvas("Previous unit or link", partial(editor.select_next, -1), "Up"),
            on_canvas("Also the next unit or link", partial(editor.select_next, 1, True), "Shift+Down"),
            on_canvas("Also the previous unit or link", partial(editor.select_next, -1, True), "Shift+Up"),
            Command("Incoming links", partial(editor.select_links, True), "I", has_units, id="incoming"),
            Command("Outgoing links", partial(editor.select_links, False), "O", has_units, id="outgoing"),
        ],
    }


def _network(window: Window) -> Menus:
    document, editor, canvas = window.document, window.network_editor, window.canvas

    def has_units() -> object:
        return window.shows_canvas and document.network.n_units

    def layers() -> int:
        return len(document.selected_layers) if window.shows_canvas else 0

    def has_links() -> object:
        return window.shows_canvas and len(document.links)

    def has_name() -> object:
        return layers() or document.note is not None

    return {
        "&Network": [
            Command("Add layer or network…", canvas.ask_for_size, "N", lambda: window.shows_canvas, id="add-layer"),
            Command("Add unit", canvas.add_unit, "Shift+U", lambda: window.shows_canvas, id="add-unit"),
            Command("Add note…", canvas.add_note, "Shift+T", lambda: window.shows_canvas),
            Command("Link…", editor.link, "L", has_units, id="link"),
            Command("Mark as source of links", editor.mark_source, "M", layers, id="mark-source"),
            Command("Add all shortcuts", editor.add_shortcuts, "", has_units, id="add-shortcuts"),
            Command("Add context layer", editor.add_context, "", lambda: layers() == 1, id="add-context"),
            Command(
                "Insert layer into nearest links", editor.insert_layer, "", lambda: layers() == 1, id="insert-layer"
            ),
            None,
            Command(
                "Resize or change…",
                window.inspector.focus_first_field,
                "F2",
                lambda: layers() or has_links(),
                id="inspect",
            ),
            Command("Rename…", canvas.entries.rename, "Shift+F2", has_name, id="rename"),
            Command(
                "Type weight or bias…",
                canvas.entries.type_number,
                "",
                lambda: canvas.entries.has_number,
                id="type-number",
            ),
            Command("Show as a matrix", canvas.show_matrix, "X", has_links, id="matrix"),
            Command("Link these layers anew…", editor.relink, "", has_links, id="relink"),
            Command("Raise weight", partial(canvas.nudge_weights, 1), "W", has_links),
            Command("Lower weight", partial(canvas.nudge_weights, -1), "S", has_links),
            None,
            Command("Lay out automatically", editor.arrange, "A", has_units, id="arrange"),
            Command("Lay out as in SNNS", editor.arrange_as_in_snns, "Shift+A", has_units, id="as-in-snns"),
            Command(
                "Put back in the grid",
                editor.back_in_grid,
                "",
                lambda: document.network.units.is_loose[document.units].any(),
                id="back-in-grid",
            ),
        ],
        "Network/Tool": [
            Command(
                f"{tool.name.title()} tool",
                partial(canvas.choose_tool, tool),
                tool.key,
                lambda: window.shows_canvas,
                id=tool.id,
            )
            for tool in Tool
        ],
        "Network/Align": [
            Command(f"Align {edge}", partial(editor.align, edge), "", lambda: layers() > 1) for edge in get_args(Edge)
        ],
        "Network/Move": [
            Command(f"Move {key.lower()}", partial(editor.move, *step), f"Alt+{key}", has_name)
            for key, step in _DIRECTIONS.items()
        ],
    }


def _patterns(window: Window) -> Menus:
    document, page, sets = window.document, window.data_page, window.data_page.sets

    def on_data_page(title: str, run: Callable[[], object], shortcut: str = "", needs_set: bool = False) -> Command:
        def shown() -> None:
            window.show_page(page)
            run()

        return Command(title, shown, shortcut, lambda: not needs_set or document.patterns is not None)

    def blank() -> None:
        sets.add_blank(document.network.n_inputs or 2, document.network.n_outputs or 1, "New set")

    def step(by: int) -> None:
        document.show_pattern(document.pattern_index + by)

    return {
        "&Patterns": [
            Command("Next pattern", partial(step, 1), "Right", lambda: document.patterns, id="next-pattern"),
            Command("Previous pattern", partial(step, -1), "Left", lambda: document.patterns, id="previous-pattern"),
            None,
            on_data_page("Add row", page.table.add_row, "Ins", needs_set=True),
            on_data_page("Move rows up", partial(page.table.move_rows, -1), "Ctrl+Shift+Up", needs_set=True),
            on_data_page("Move rows down", partial(page.table.move_rows, 1), "Ctrl+Shift+Down", needs_set=True),
            None,
        ],
        "Patterns/New set": [
            on_data_page("Empty set", blank),
            on_data_page("Points painted in the plane", partial(sets.add_blank, 2, 1, "Points")),
            on_data_page("Painted curve", partial(sets.add_blank, 1, 1, "Curve")),
            None,
            *(Command(f"{kind.title}…", partial(sets.generate, kind)) for kind in GENERATORS),
            None,
            Command("Folder of images…", partial(window.files.import_images, sets.ask)),
        ],
        "Patterns/Change set": [
            on_data_page("Split…", sets.split, needs_set=True),
            on_data_page("Noisy and shifted copies…", sets.add_copies, needs_set=True),
            on_data_page("Cut into sub-patterns…", sets.cut, needs_set=True),
            on_data_page("Remove set", sets.remove, needs_set=True),
        ],
    }


def _table(window: Window) -> Menus:
    tables, document = window.tables, window.document

    def with_table(title: str, run: Callable[[], object], shortcut: str = "") -> Command:
        return Command(title, run, shortcut, lambda: document.project.study)

    return {
        "T&able": [
            Command("Import a table…", tables.choose_and_open),
            Command("Import from the clipboard…", tables.paste),
            None,
            with_table("Append a table…", tables.append),
            with_table("Join a table…", tables.join),
            with_table("Filter rows…", tables.filter),
            with_table("Hold out rows, set time and weights…", tables.hold_out),
            with_table(
                "Export the table…", lambda: tables.export("Export the table", study_in(document.project).table)
            ),
            None,
            with_table("Fit a model", tables.fit, "Ctrl+Return"),
            with_table("Build by hand", tables.prepare),
            Command("Score a table…", tables.score_file, "", lambda: document.project.recipe),
        ]
    }


def _train(window: Window) -> Menus:
    controller, document = window.controller, window.document

    def compare() -> None:
        window.show_page(window.experiments_page)
        window.experiments_page.compare_course_settings()

    return {
        "&Train": [
            Command("Train or pause", window.train_or_pause, "Space", id="train"),
            Command("Step", controller.step, ".", id="step"),
            Command("Reset", controller.reset, "Ctrl+R", lambda: document.project.origin, id="reset"),
            Command(
                "New weights", controller.new_weights, "Ctrl+I", lambda: document.network.n_units, id="new-weights"
            ),
            Command(
                "New weights as in SNNS…",
                partial(controller.ask_for_snns_start, window),
                "",
                lambda: document.network.n_units,
            ),
            Command("Back in time", partial(controller.step_in_time, -1), "Shift+Left", lambda: document.project.runs),
            Command(
                "Forward in time", partial(controller.step_in_time, 1), "Shift+Right", lambda: document.project.runs
            ),
            None,
            *(
                Command(f"{kind.title}…", partial(window.pruner.ask, kind), "", lambda: document.network.n_links)
                for kind in (Pruning, Rewiring)
            ),
            Command("Compare the course's four font settings", compare, "", lambda: document.network.n_links),
            None,
            Command(
                "Clear earlier runs",
                window.graph.clear_earlier_runs,
                "",
                lambda: document.project.runs,
                id="clear-runs",
            ),
            Command(
                "Copy as Python",
                partial(copy_as_python, document, window.files),
                "",
                lambda: document.project.runs,
                id="script",
            ),
        ],
        "Train/Pace": [Command(pace.value, partial(controller.set_pace, pace)) for pace in Pace],
    }


def _view(window: Window) -> Menus:
    canvas, document = window.canvas, window.document
    return {
        "&View": [
            Command("Network", partial(window.show_page, window.network_page), "Ctrl+1", id="network"),
            Command("Data", window.show_data, "Ctrl+2", id="data"),
            Command("Experiments", partial(window.show_page, window.experiments_page), "Ctrl+3", id="experiments"),
            Command("Results", partial(window.show_page, window.results_page), "Ctrl+4", id="results"),
            None,
            Command("Fit", canvas.fit, "F", lambda: window.shows_canvas, id="fit"),
            Command("Zoom in", partial(canvas.zoom, 1.4), "+; =; Ctrl++", lambda: window.shows_canvas, id="zoom-in"),
            Command("Zoom out", partial(canvas.zoom, 1 / 1.4), "-; Ctrl+-", lambda: window.shows_canvas, id="zoom-out"),
            Command("Show all epochs", window.graph.show_all, "", lambda: document.project.runs, id="show-all-epochs"),
            None,
            Command(
                "Maximise or restore the page",
                partial(window.arrangement.maximise, window.upper),
                "F11",
                id="maximise-page",
            ),
            Command(
                "Maximise or restore the graph",
                partial(window.arrangement.maximise, window.graph),
                "Shift+F11",
                id="maximise-graph",
            ),
            Command("Maximise or restore the top view", partial(window.arrangement.maximise, window.views), "Ctrl+F11"),
            Command("Presentation", window.arrangement.toggle_presentation, "F5"),
        ],
        "View/Theme": [
            Command(f"{title} theme", partial(theme.choose, name))
            for title, name in (("System", ""), ("Light", "light"), ("Dark", "dark"))
        ],
        "View/Pan": [
            Command(
                f"Pan {key.lower()}",
                partial(window.network_editor.pan, *step),
                f"Ctrl+{key}",
                lambda: window.shows_canvas,
            )
            for key, step in _DIRECTIONS.items()
        ],
        "&Inside": [
            *(
                Command(each.title, partial(window.toggle_view, view), f"Alt+{k}" if k < 10 else "", id=view)
                for k, (view, each) in enumerate(VIEWS.items(), 1)
            ),
        ],
        "E&xercises": [
            Command("Exercises…", window.exercises.choose, "Ctrl+E", id="exercises"),
            Command(
                "Run the solution",
                window.exercise_bar.solve,
                "",
                lambda: (own := window.document.project.exercise) and own.steps,
            ),
            Command("Hand in…", window.exercises.hand_in, "", lambda: window.document.project.exercise),
            None,
            Command("Make an exercise…", window.exercises.make, "", lambda: window.document.network.n_units),
            *(
                Command(title, run, "", lambda: (own := window.document.project.exercise) and not own.is_handout)
                for title, run in (
                    ("Export the handout…", window.exercises.export_handout),
                    ("Mark a folder…", partial(window.exercises.mark, False)),
                    ("Mark a zip file…", partial(window.exercises.mark, True)),
                )
            ),
        ],
        "&Help": [
            Command("Manual", window.show_manual, "F1"),
            Command("Find a command…", window.find_command, "Ctrl+K"),
            Command("Keyboard shortcuts", window.list_shortcuts, "Ctrl+/"),
            Command("About nnsim", window.show_about),
        ],
    }
