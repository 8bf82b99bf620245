"""`flatmech lsp`, driven by pytest-lsp. It reads each answer into the protocol's types, and so checks its form too."""

import os
from pathlib import Path

import pytest
import pytest_lsp
from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidParams
from pygls.uris import to_fs_path

MODEL = """\
/* Öl 😀 */ source tank = 0 barg;
volume line { size: 1 L };
/// A valve of our own.
component guard(a: volume, b: volume) {
    param setting: bar;
    part relief = relief_valve(a, b) { cracking_pressure: setting, rated_flow: 60 [L/min] };
}
part main = guard(line, tank) { setting: 180 bar };
/* 😀 */ output drop = line.pressure - tank.pressure;
fluid { grade: "ISO VG 46" };
"""


@pytest_lsp.fixture(
    params=["visual-studio-code", "neovim"],
    config=pytest_lsp.ClientServerConfig(server_command=[os.environ["FLATMECH"], "lsp"]),
)
async def client(request, lsp_client: pytest_lsp.LanguageClient):
    capabilities = pytest_lsp.client_capabilities(request.param)
    lsp_client.server = await lsp_client.initialize_session(types.InitializeParams(capabilities=capabilities))
    yield
    await lsp_client.shutdown_session()


class Buffer:
    def __init__(self, client, path):
        self.client, self.uri, self.version = client, path.as_uri(), 0
        self.name = types.TextDocumentIdentifier(self.uri)

    async def published(self):
        while self.uri not in self.client.diagnostics:
            await self.client.wait_for_notification(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        return list(self.client.diagnostics.pop(self.uri))

    async def write(self, text):
        self.text, self.version = text, self.version + 1
        if self.version == 1:
            item = types.TextDocumentItem(self.uri, "flatmech", 1, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        else:
            name = types.VersionedTextDocumentIdentifier(self.version, self.uri)
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(name, [change]))
        return await self.published()

    def after(self, words):
        lines = self.text[: self.text.index(words) + len(words)].split("\n")
        return types.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)


@pytest.fixture
def buffer(client, tmp_path):
    folder = tmp_path / "my crane ö#1"
    folder.mkdir()
    buffer = Buffer(client, folder / "crane.mech")
    buffer.folder = folder
    return buffer


@pytest.mark.parametrize("saved", [lambda text: text, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
async def test_errors_and_warnings_follow_the_edits(buffer, saved):
    assert await buffer.write(saved(MODEL)) == []
    [error] = await buffer.write(saved(MODEL.replace("- tank.", "- tnak.")))
    assert (error.severity, error.message) == (1, "unknown name `tnak`; did you mean `tank`?")
    assert error.range == types.Range(buffer.after("pressure - "), buffer.after("tnak"))
    [warning] = await buffer.write(saved(MODEL + "param spare = 1;"))
    assert (warning.severity, warning.message) == (2, "the parameter `spare` is never used")
    buffer.client.text_document_did_close(types.DidCloseTextDocumentParams(buffer.name))
    assert await buffer.published() == []


async def test_a_table_on_the_disk_is_read_again_when_it_changes(client, buffer):
    sheet = buffer.folder / "area.csv"
    sheet.write_text("x [mm],y [mm]\n0,0\n1,?\n")
    [error] = await buffer.write('let area = table "area.csv";')
    place = error.related_information[0].location
    assert (place.uri, place.range.start.line) == (sheet.as_uri(), 2)
    sheet.write_text("x [mm],y [mm]\n0,0\n1,2\n")
    event = types.FileEvent(sheet.as_uri(), types.FileChangeType.Changed)
    client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    assert await buffer.published() == []


@pytest.mark.parametrize(
    ("typed", "label", "kind"),
    [
        ("part more = ho", "hose", types.CompletionItemKind.Class),
        ("part more = hose(line, tank) { ", "diameter", types.CompletionItemKind.Field),
        ("output more = main.relief.", "flow", types.CompletionItemKind.Property),
        ("param more = 3 b", "bar", types.CompletionItemKind.Unit),
    ],
)
async def test_completion_in_a_file_with_errors(client, buffer, typed, label, kind):
    assert await buffer.write(f"let = ;\n{typed}\n{MODEL}")
    items = await client.text_document_completion_async(types.CompletionParams(buffer.name, buffer.after(typed)))
    assert {item.label: item.kind for item in items}[label] == kind


async def test_hover_and_definition(client, buffer):
    await buffer.write(MODEL + "let broken = (;")
    unit = await client.text_document_hover_async(types.HoverParams(buffer.name, buffer.after("line.pressure -")))
    assert unit is not None
    assert unit.contents.value == "This is a pressure (Pa)."
    part = await client.text_document_hover_async(types.HoverParams(buffer.name, buffer.after("= relief_")))
    assert "The whole drop at the rated flow." in part.contents.value

    [own] = await client.text_document_definition_async(types.DefinitionParams(buffer.name, buffer.after("- ta")))
    assert own == types.Location(buffer.uri, types.Range(buffer.after("source "), buffer.after("source tank")))
    [far] = await client.text_document_definition_async(types.DefinitionParams(buffer.name, buffer.after("= relief_")))
    library = Path(to_fs_path(far.uri))
    assert library.read_text().splitlines()[far.range.start.line].startswith("component relief_valve(")
    assert await Buffer(client, library).write(library.read_text()) == []


async def test_outline_colours_and_formatting(client, buffer):
    await buffer.write(MODEL.replace(" = ", "="))
    symbols = await client.text_document_document_symbol_async(types.DocumentSymbolParams(buffer.name))
    assert [symbol.name for symbol in symbols] == ["tank", "line", "guard", "main", "drop"]
    assert [(it.name, it.detail) for it in symbols[2].children] == [("setting", "param"), ("relief", "relief_valve")]

    kinds = client.server.capabilities.semantic_tokens_provider.legend.token_types
    data = (await client.text_document_semantic_tokens_full_async(types.SemanticTokensParams(buffer.name))).data
    first = [(data[at + 1], data[at + 2], kinds[data[at + 3]]) for at in range(0, 25, 5)]
    assert first == [(0, 11, "comment"), (12, 6, "keyword"), (7, 4, "variable"), (5, 1, "number"), (2, 4, "type")]

    request = types.DocumentFormattingParams(buffer.name, types.FormattingOptions(4, True))
    [edit] = await client.text_document_formatting_async(request)
    assert (edit.new_text, edit.range) == (MODEL, types.Range(types.Position(0, 0), types.Position(10, 0)))


async def test_a_question_about_a_closed_file_is_refused(client, buffer):
    with pytest.raises(JsonRpcInvalidParams, match="not open"):
        await client.text_document_hover_async(types.HoverParams(buffer.name, types.Position(0, 0)))
    assert await buffer.write(MODEL) == []
