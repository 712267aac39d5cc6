"""A session with one editor: its open buffers, its settings, and when diagnostics are published.

An error of our own is shown to the user once, and costs only the answer that it happened in.
"""

import logging
import sys
import traceback
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from mir_analysis.faults import contained
from mir_analysis.ide.diagnostics import Diagnostic
from mir_analysis.snapshot import Options
from mir_analysis.target.choice import TargetOverride
from mir_ls.llvm.overruling import Overruling
from mir_ls.lsp.buffer import Buffer
from mir_ls.lsp.enums import tolerant_converter
from mir_ls.lsp.estimates import Estimates
from mir_ls.lsp.llc_release import LlcRelease
from mir_ls.lsp.memory import Collector
from mir_ls.lsp.protocol import Json, Protocol
from mir_ls.lsp.pygls_internals import get_capability
from mir_ls.lsp.samples import SampleRuns
from mir_ls.settings import SECTION, Settings, read_settings
from mir_ls.worker import Worker

_log = logging.getLogger(__name__)


class Server(LanguageServer):
    protocol: Protocol

    def __init__(self, diagnose: Callable[[Buffer], Iterable[list[Json]]]) -> None:
        super().__init__(
            "mir-ls", version("mir-ls"), protocol_cls=Protocol, converter_factory=tolerant_converter
        )
        self.buffers: dict[str, Buffer] = {}
        self.settings = Settings()
        self.worker = Worker()
        self.estimates = Estimates(
            self.protocol.scheduler, self.worker, self._estimates_came, self.report
        )
        self.samples = SampleRuns(
            self.protocol.scheduler, self.worker, self._sample_came, self.report
        )
        self.until_shutdown = ExitStack()
        self.llc_release = LlcRelease(self.protocol.scheduler, self._llc_release_came)
        self.until_shutdown.callback(self.llc_release.stop)
        self.collector = Collector()
        self.protocol.scheduler.when_quiet = self.collector.when_quiet
        self._diagnose = diagnose
        self._initial_settings: object = None
        self._complaints: list[str] = []
        self._faults: set[object] = set()
        handlers: dict[str, Callable[[Any], None]] = {
            types.INITIALIZE: self._initialize,
            types.INITIALIZED: self._initialized,
            types.SHUTDOWN: self._shut_down,
            types.WORKSPACE_DID_CHANGE_CONFIGURATION: self._configuration_changed,
            types.TEXT_DOCUMENT_DID_OPEN: self._open,
            types.TEXT_DOCUMENT_DID_CHANGE: self._change,
            types.TEXT_DOCUMENT_DID_CLOSE: self._close,
        }
        for method, handler in handlers.items():
            # pygls sets attributes on a handler, which a bound method does not allow.
            self.feature(method)(partial(handler))

    def client_can(self, capability: str) -> Any:
        return get_capability(self.client_capabilities, capability)

    def client_takes(self, method: str) -> bool:
        """Whether the client has announced one of our own extensions of the protocol."""
        announced = self.client_can("experimental")
        return isinstance(announced, dict) and announced.get(method) is True

    @property
    def options(self) -> Options:
        """Those of a document, unless the user has chosen one of its RUN lines."""
        return replace(self.settings.analysis, llc_release=self.llc_release.number)

    # The session.

    def _initialize(self, params: types.InitializeParams) -> None:
        self._initial_settings = params.initialization_options
        self._configure(None)
        if params.process_id:
            self.protocol.stop_with(params.process_id)

    def _initialized(self, _: types.InitializedParams) -> None:
        if self.client_can("workspace.did_change_configuration.dynamic_registration"):
            method = types.WORKSPACE_DID_CHANGE_CONFIGURATION
            wanted = types.Registration(SECTION, method, {"section": SECTION})
            self.client_register_capability(types.RegistrationParams([wanted]))
        if self.client_can("workspace.configuration"):
            self._ask_for_settings()

    def _shut_down(self, _: None) -> None:
        for uri in self.buffers:
            self.protocol.scheduler.drop(uri)
            self.estimates.forget(uri)
            self.samples.forget(uri)
        self.worker.release()
        self.until_shutdown.close()

    # Settings.

    def _configuration_changed(self, params: types.DidChangeConfigurationParams) -> None:
        if self.client_can("workspace.configuration"):
            self._ask_for_settings()
        elif isinstance(params.settings, dict) and SECTION in params.settings:
            self._configure(params.settings[SECTION])

    def _ask_for_settings(self) -> None:
        def answered(reply: Future[Any]) -> None:
            if not reply.cancelled() and reply.exception() is None and reply.result():
                self._configure(reply.result()[0])

        question = types.ConfigurationParams([types.ConfigurationItem(section=SECTION)])
        self.workspace_configuration(question).add_done_callback(answered)

    def _configure(self, section: object) -> None:
        settings, complaints = read_settings(
            self._initial_settings, section, root=self.workspace.root_path
        )
        for complaint in dict.fromkeys(complaints):
            if complaint not in self._complaints:
                self.tell(types.MessageType.Warning, complaint)
        self._complaints = complaints
        if settings == self.settings:
            return
        is_llc_changed = settings.llc_choices != self.settings.llc_choices
        self.settings = settings
        if is_llc_changed:
            self.llc_release.follow(settings.llc_path if settings.llc else None)
        for buffer in self.buffers.values():
            if is_llc_changed:
                buffer.forget_findings()
                buffer.overruled = Overruling()
            self._set_options(buffer, buffer.document.options.run)
        self._refresh_views()

    def select_run(self, buffer: Buffer, run: int | None) -> None:
        """View a buffer under one of its RUN lines, or with None as the settings say."""
        self._set_options(buffer, run)
        self._refresh_views()

    def _set_options(self, buffer: Buffer, run: int | None) -> None:
        options = self.options
        # A choice for one buffer beats the target in the settings.
        chosen = replace(options, target=TargetOverride(), run=run)
        if (options := chosen if run else options) != buffer.document.options:
            if options.release != buffer.document.options.release:
                buffer.overruled = Overruling()
            buffer.document.options = options
            buffer.forget_findings()
        self._diagnose_soon(buffer)

    def _llc_release_came(self) -> None:
        """What that llc has said of a buffer, or is about to say, still holds."""
        for buffer in self.buffers.values():
            document = buffer.document
            before = document.release.number
            document.options = replace(document.options, llc_release=self.llc_release.number)
            if document.release.number != before:
                self._diagnose_soon(buffer)
            else:
                # The reason for the release is part of each function, so these are outdated.
                work = partial(self._update_jobs, buffer)
                self.protocol.scheduler.in_background((buffer.uri, "jobs"), work)
        self._refresh_views()

    def _estimates_came(self) -> None:
        if not self.protocol.is_shut_down:
            self._refresh_views(hints=self.settings.register_hints)

    def _sample_came(self) -> None:
        if not self.protocol.is_shut_down:
            self._refresh_views(hints=self.settings.value_hints)

    def _refresh_views(self, *, hints: bool = True) -> None:
        if hints and self.buffers and self.client_can("workspace.inlay_hint.refresh_support"):
            self.workspace_inlay_hint_refresh(None)
        if self.buffers and self.client_can("workspace.code_lens.refresh_support"):
            self.workspace_code_lens_refresh(None)

    # Buffers.

    def _open(self, params: types.DidOpenTextDocumentParams) -> None:
        self.collector.begin_load()
        buffer = Buffer(params.text_document, self.options, self.workspace.position_codec)
        self.buffers[buffer.uri] = buffer
        self._diagnose_soon(buffer)

    def _change(self, params: types.DidChangeTextDocumentParams) -> None:
        buffer = self.buffers.get(params.text_document.uri)
        if buffer is None:
            return
        buffer.version = params.text_document.version
        self._diagnose_soon(buffer)
        for change in params.content_changes:
            buffer.change(change)

    def _close(self, params: types.DidCloseTextDocumentParams) -> None:
        uri = params.text_document.uri
        if buffer := self.buffers.pop(uri, None):
            buffer.forget_findings()
        self.estimates.forget(uri)
        self.samples.forget(uri)
        self.protocol.scheduler.drop(uri)
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))
        self._free_soon(len(buffer.document.lines) if buffer else 0)

    def _free_soon(self, lines: int) -> None:
        """Until the worker has let go of a closed buffer's jobs, they keep all of it alive."""
        scheduler, free = self.protocol.scheduler, partial(self.collector.after_close, lines)
        self.worker.release(lambda: scheduler.submit(partial(scheduler.in_background, free, free)))

    def add_findings(self, buffer: Buffer, kind: str, source: str, found: list[Diagnostic]) -> None:
        """They replace those of their kind, and stay until the text changes."""
        buffer.findings[kind] = source, found
        self._diagnose_soon(buffer)

    def _diagnose_soon(self, buffer: Buffer) -> None:
        self.protocol.scheduler.in_background(buffer.uri, partial(self._diagnose_now, buffer, []))

    def _diagnose_now(self, buffer: Buffer, sent: list[list[Json]]) -> None:
        """`sent` outlasts an interruption, so that nothing is published twice."""
        with contained():
            for found in self._diagnose(buffer):
                if found not in sent:
                    self._publish(buffer, found)
                    sent.append(found)
        if not sent:
            self._publish(buffer, [])
            sent.append([])
        self._update_jobs(buffer)
        self.collector.when_busy()

    def _update_jobs(self, buffer: Buffer) -> None:
        """Has the worker allocate and run the functions that have changed."""
        if self.protocol.is_shut_down or self.buffers.get(buffer.uri) is not buffer:
            return
        with contained():
            if self.settings.allocation:
                self.estimates.update(buffer.uri, buffer.document)
            else:
                self.estimates.forget(buffer.uri)
        with contained():
            self.samples.update(buffer)

    def _publish(self, buffer: Buffer, found: list[Json]) -> None:
        params = {"uri": buffer.uri, "version": buffer.version, "diagnostics": found}
        self.protocol.send_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)
        self.collector.end_load()

    # Our own errors.

    def report_server_error(self, error: Exception, source: object) -> None:
        """pygls calls this while it handles the exception of which `error` is only a summary."""
        self.report(sys.exception() or error)

    def report(self, error: BaseException) -> None:
        places = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
        fault = (type(error), *places[-1:])
        if fault in self._faults:
            return
        self._faults.add(fault)
        _log.error("internal error", exc_info=error)
        self.tell(
            types.MessageType.Error,
            f"mir-ls hit a bug of its own, so some answers may be missing: {error!r}. "
            "The editor's language server log has the details.",
        )

    def tell(self, kind: types.MessageType, message: str) -> None:
        self.window_show_message(types.ShowMessageParams(kind, message))
