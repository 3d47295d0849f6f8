"""The page's tabs, and what each of their events does. `assets/panel.js` sends the events."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import wraps
from pathlib import PurePath
from typing import Any

import gradio as gr

from retina_hub.report import fonts
from retina_hub.report.pdf import render_pdf
from retina_hub.result import Analysis
from retina_hub.review import compare_eyes
from retina_hub.ui import api, downloads, views
from retina_hub.ui.case import DELETED, EXAMPLE, Analyzer, Case, Visit
from retina_hub.ui.privacy import Hosting, Uploads

MAX_BATCH = 200
# How many events of each kind run at once. Corrections run in order, and a batch holds up no single photograph.
LANES = {"analyses": 2, "corrections": 1, "batches": 1, "downloads": 1}

Updates = dict[gr.blocks.Block, Any]


class Page:
    def __init__(self, analyzer: Analyzer, uploads: Uploads, hosting: Hosting, evaluation: dict | None) -> None:
        # The first analysis is the slowest, so this also spares the first visitor.
        example = analyzer.analyze(EXAMPLE)
        self.analyzer, self.uploads, self.hosting = analyzer, uploads, hosting
        self.blocks = gr.Blocks(title="Retina Hub", analytics_enabled=False, fill_width=True)
        with self.blocks, gr.Column(elem_id="hub"):
            self.visit = gr.State(Visit())
            self._panel("header", self._render("header"))
            with gr.Tabs() as self.tabs:
                with gr.Tab("One eye", id="one"):
                    self.one = self._panel("one", self._render("welcome", example=example))
                with gr.Tab("Both eyes") as self.both_tab:
                    self.both = self._panel("both", self._render_pair(Visit()))
                with gr.Tab("Many") as self.many_tab:
                    self.many = self._panel("many", self._render_batch(Visit()))
                with gr.Tab("About"):
                    self._panel("about", self._render("about", evaluation=evaluation))
            self.footer = self._panel("footer", self._render("footer"))
            # The large pictures have a component of their own, so that a correction does not send them again.
            self.pictures = gr.HTML(js_on_load=None, elem_classes="unseen")
            self.file = gr.HTML(js_on_load=views.asset("save.js"), elem_classes="unseen")
            self._connect()

    def _connect(self) -> None:
        one, both, many = self.one, self.both, self.many
        self._on([one.upload], self.upload_one, "analyses", one)
        self._on([one.example_select], self.open_example, "analyses", one)
        self._on([one.edit], self.edit, "corrections", one)
        self._on([both.upload], self.upload_pair, "analyses", both)
        self._on([both.edit], self.edit_pair, "corrections", both)
        self._on([both.clear], self.clear_pair, "corrections", both)
        self._on([many.upload], self.upload_batch, "batches", many)
        self._on([many.clear], self.clear_batch, "corrections", many)
        self._on([both.select, many.select], self.open_case, "analyses", both, many)
        # A case may have been corrected on the first tab since.
        self._on([self.both_tab.select], self.show_pair, "analyses", both)
        self._on([self.many_tab.select], self.show_batch, "corrections", many)
        saved = self._on([one.download, many.download, self.footer.download], self.download, "downloads", one)
        # Gradio would keep the file in memory, and would see no change in a second copy.
        saved.then(lambda: "", outputs=self.file, api_visibility="private", show_progress="hidden")
        gr.api(self.analyze, api_name="analyze", concurrency_id="analyses", concurrency_limit=LANES["analyses"])

    def analyze(self, photograph: gr.FileData) -> tuple[api.Result, dict[str, str]]:
        """Analyse one fundus photograph. Returns the result, then the masks as PNGs in base64."""
        path = self.uploads.find(photograph.get("path")) if isinstance(photograph, dict) else None
        if path is None:
            raise gr.Error("Upload the photograph itself, with handle_file(path).", print_exception=False)
        return api.answer(self.analyzer.analyze(path))

    def upload_one(self, visit: Visit, event: gr.EventData) -> Updates:
        return self._open(visit, self._cases(event)[0])

    def open_example(self, visit: Visit) -> Updates:
        return self._open(visit, Case("Example photograph", EXAMPLE))

    def open_case(self, visit: Visit, event: gr.EventData) -> Updates:
        return self._open(visit, visit.find(event.case)) | {self.tabs: gr.Tabs(selected="one")}

    def edit(self, visit: Visit, event: gr.EventData) -> Updates:
        case = visit.find(event.case)
        analysis = self._edited(case, event)
        return {self.one: self._render_result(case, analysis) if case is visit.case else gr.skip()}

    def upload_pair(self, visit: Visit, event: gr.EventData) -> Updates:
        cases = self._cases(event)
        if len(cases) > 1:
            # Clinicians read the right eye on the left.
            visit.pair[:] = sorted(cases[:2], key=lambda case: self.analyzer.current(case).eye != "right")
        else:
            visit.pair[int(event.slot)] = cases[0]
        return self.show_pair(visit)

    def edit_pair(self, visit: Visit, event: gr.EventData) -> Updates:
        return self.edit(visit, event) | self.show_pair(visit)

    def clear_pair(self, visit: Visit) -> Updates:
        visit.pair = [None, None]
        return self.show_pair(visit)

    def show_pair(self, visit: Visit) -> Updates:
        return {self.both: self._render_pair(visit)}

    def upload_batch(self, visit: Visit, event: gr.EventData) -> Iterator[Updates]:
        cases, room = self._cases(event), MAX_BATCH - len(visit.batch)
        if len(cases) > room:
            left_out = f"{len(cases) - room} left out: the table holds {MAX_BATCH} photographs."
            gr.Warning(f"{left_out} The command line, retina-hub analyze, takes any number.", duration=None)
        visit.batch += cases[:room]
        # Looked up afresh each time, because the visitor may clear the table meanwhile.
        while case := next((case for case in visit.batch if not case.row), None):
            yield self.show_batch(visit)
            case.record(self.analyzer.analyze(case.path))
        yield self.show_batch(visit)

    def clear_batch(self, visit: Visit) -> Updates:
        visit.batch = []
        return self.show_batch(visit)

    def show_batch(self, visit: Visit) -> Updates:
        return {self.many: self._render_batch(visit)}

    def download(self, visit: Visit, event: gr.EventData) -> Updates:
        if event.file == "source":
            name, content = "retina-hub-source.zip", downloads.source_zip()
        elif event.file == "csv":
            if not visit.batch:
                raise ValueError(DELETED)
            name, content = "results.csv", downloads.results_csv([case.row for case in visit.by_risk()])
        else:
            case = visit.find(event.case)
            analysis, stem = self.analyzer.current(case), re.sub(r'[\\/:*?"<>|\0-\37]', "_", PurePath(case.name).stem)
            if event.file == "masks":
                name, content = f"{stem}.zip", downloads.training_zip(analysis, stem)
            else:
                label = event.label.strip() or case.name
                name, content = f"{stem}.pdf", render_pdf(analysis, label)
                if missing := fonts.find_fallbacks(label)[1]:
                    gr.Warning(fonts.missing_font_message(missing))
        return {self.file: views.render("file", name=name, content=content)}

    def _cases(self, event: gr.EventData) -> list[Case]:
        return [Case(str(file["name"])[:255], self.uploads.find(file["path"])) for file in event.files]

    def _open(self, visit: Visit, case: Case) -> Updates:
        visit.case, analysis = case, self.analyzer.current(case)
        result = self._render_result(case, analysis)
        return {self.one: result, self.pictures: views.render("pictures", analysis=analysis, case=case)}

    def _edited(self, case: Case, event: gr.EventData) -> Analysis:
        before = case.correction
        match event.change:
            case "cup" | "disc" | "find" as tool:
                after = before.after_click(self.analyzer.current(case), tool, (float(event.x), float(event.y)))
            case "right" | "left" as eye:
                after = replace(before, eye=eye)
            case "no_cup":
                after = replace(before, cup_outline=None, no_cup=True)
            case step:
                del case.history[0 if step == "reset" else -1 :]
                return self.analyzer.current(case)
        return self.analyzer.revise(case, after)

    def _render_result(self, case: Case, analysis: Analysis) -> str:
        # The enlarged view is framed on the models' disc, so that it stays still under the clinician's clicks.
        framed = self.analyzer.outlined(case, case.correction.disc_at).disc
        return self._render("result", case=case, analysis=analysis, framed=framed)

    def _render_pair(self, visit: Visit) -> str:
        visit.pair = [None if case is None or case.is_deleted else case for case in visit.pair]
        first, second = (case and self.analyzer.current(case) for case in visit.pair)
        pair = compare_eyes(first, second) if first and second else None
        return self._render("pair", eyes=list(zip(visit.pair, (first, second), strict=True)), pair=pair)

    def _render_batch(self, visit: Visit) -> str:
        return self._render("batch", done=visit.by_risk(), total=len(visit.batch), limit=MAX_BATCH)

    def _render(self, template: str, **values: object) -> str:
        return views.render(template, hosting=self.hosting, **values)

    def _panel(self, name: str, html: str) -> gr.HTML:
        return gr.HTML(html, elem_id=name, js_on_load=views.asset("panel.js"), apply_default_css=False)

    def _on(self, triggers: list[Callable], handler: Callable, lane: str, *busy: gr.HTML) -> gr.events.Dependency:
        return gr.on(
            triggers,
            handler if lane == "batches" else _telling_the_visitor(handler),
            inputs=self.visit,
            outputs=[self.tabs, self.one, self.both, self.many, self.pictures, self.file],
            api_visibility="private",
            show_progress="minimal",
            show_progress_on=list(busy),
            trigger_mode="multiple",
            concurrency_id=lane,
            concurrency_limit=LANES[lane],
        )


def _telling_the_visitor(handler: Callable[..., Updates]) -> Callable[..., Updates]:
    """Show a ValueError's plain message, such as why an outline is impossible, and leave the page as it is."""

    @wraps(handler)
    def telling(*arguments: object) -> Updates:
        try:
            return handler(*arguments)
        except ValueError as error:
            gr.Warning(str(error), title="Nothing was changed")
            return gr.skip()

    return telling
