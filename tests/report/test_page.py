"""The page in a real browser. A script above its policy plays the user, and the editor if asked."""

import json
import re
import subprocess
from html import unescape
from pathlib import Path

import pytest

from mir_analysis.ide.pictures.picture import estimate_of, picture
from mir_analysis.snapshot import Document
from mir_ls.report import page
from support import wrap

CROWDED = (Path(__file__).parents[1] / "lsp/crowded.mir").read_text(encoding="utf-8")
USER = """<script>
const [faults, posted, all] = [[], [], (query) => [...document.querySelectorAll(query)]];
const click = (element) => element.dispatchEvent(new MouseEvent("click", { bubbles: true }));
let saved = STATE;
if (saved) window.acquireVsCodeApi = () =>
  ({ getState: () => saved, setState: (s) => (saved = s), postMessage: (m) => posted.push(m) });
for (const kind of ["error", "securitypolicyviolation"])
  addEventListener(kind, (event) => faults.push(event.message ?? event.violatedDirective));
addEventListener("load", () => {
  if (document.querySelector("main").innerHTML.includes("NaN")) faults.push("NaN");
  const result = (() => { STEPS })();
  document.body.textContent = "RESULT" + JSON.stringify({ faults, result });
});
</script>"""


@pytest.fixture
def browse(chromium, tmp_path):
    def browse(text, steps, state=None):
        """Gives what the JavaScript `steps` return. With a `state`, the page is in an editor."""
        document = Document(text)
        html = page("k.mir", [picture(document, u, estimate_of(u)) for u in document.units])
        user = USER.replace("STATE", json.dumps(state)).replace("STEPS", steps)
        path = tmp_path / "page.html"
        path.write_text(html.replace("<head>", f"<head>{user}", 1), encoding="utf-8")
        flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom"
        command = [chromium, *flags.split(), f"--user-data-dir={tmp_path}/profile", path.as_uri()]
        dom = subprocess.run(
            command, capture_output=True, encoding="utf-8", check=True, timeout=120
        )
        found = json.loads(unescape(re.search("<body>RESULT(.*)</body>", dom.stdout)[1]))
        assert not found["faults"]
        return found["result"]

    return browse


def test_in_an_editor_clicks_are_posted_and_the_zoom_outlives_the_page(browse):
    width = "all('.chart')[0].scrollWidth"
    steps = f"""
        for (const query of [".block", ".range.spilled", ".reload"]) click(all(query)[0]);
        const before = {width};
        click(all("[title='Zoom in']")[1]);
        all(".chart")[0].onscroll();
        return [posted, saved, before, [{width}, all(".chart")[0].scrollLeft]];
    """
    longer = CROWDED.replace("    S_ENDPGM", "    S_NOP 0\n" * 100 + "    S_ENDPGM")
    posted, saved, before, after = browse(longer, steps, state={})
    assert posted == [{"type": "reveal", "line": line} for line in (14, 15, 18)]
    assert after[0] > 1.5 * before
    assert after[1] > 0
    assert browse(longer, f"return [{width}, all('.chart')[0].scrollLeft]", saved) == after


def test_in_a_browser_a_click_marks_the_line_and_the_file_stays_text(browse):
    name = "</script><b>bold</b><!-- $data"
    text = wrap(f"bb.0:\n  S_NOP 0 ; {name}\nbb.1:\n  S_ENDPGM 0").replace(
        "name: f", f"name: '{name}'"
    )
    steps = """
        click(all(".block")[1]);
        const listing = all(".source pre")[1].textContent.split("\\n");
        return [listing[all("mark")[0].offsetTop / 18], all("h2")[0].textContent, all("b").length];
    """
    assert browse(text, steps) == ["  bb.1:", name, 0]


def test_past_the_limit_the_graph_gives_way_to_a_message(browse):
    text = wrap("".join(f"bb.{number}:\n  S_NOP 0\n" for number in range(601)), flags=None)
    graph, charts = browse(text, "return [all('.graph')[0].textContent, all('.hit').length]")
    assert "has 601 blocks" in graph
    assert "up to 600 blocks" in graph
    assert charts == 1


def test_an_edge_that_is_too_long_to_draw_is_named(browse):
    exits = "".join(f"bb.{n}:\n  successors: %bb.{n + 1}, %bb.60\n" for n in range(59))
    steps = "return [all('.edge').length, all('.block').map((block) => block.textContent)]"
    drawn, blocks = browse(wrap(exits + "bb.59:\nbb.60:\n  S_ENDPGM 0"), steps)
    assert "→ bb.60" in blocks[0]
    assert drawn + sum("→" in block for block in blocks) == 2 * 59 + 1


@pytest.mark.parametrize(
    "successors",
    [
        [[1], [2, 3], [4, 5], [1, 6], [5], [3], []],
        [[1, 2], [1, 3], [2, 3], [3, 0]],
    ],
)
def test_every_edge_is_inside_the_drawing(browse, successors):
    body = "".join(
        f"bb.{number}:\n  successors: {', '.join(f'%bb.{to}' for to in targets)}\n  S_NOP 0\n"
        for number, targets in enumerate(successors)
    )
    steps = """
        const frame = all(".graph svg")[0].getBoundingClientRect();
        return all(".edge, .block").map((part) => part.getBoundingClientRect()).filter((box) =>
          box.left < frame.left || box.right > frame.right ||
          box.top < frame.top || box.bottom > frame.bottom).length;
    """
    assert browse(wrap(body), steps) == 0


@pytest.mark.parametrize("chosen", [3, 6, 7])
def test_the_menu_brings_its_function_to_the_top(browse, chosen):
    one = wrap("bb.0:\n  S_ENDPGM 0", flags=None)
    text = "".join(one.replace("name: f", f"name: f{number}") for number in range(8))
    steps = f"""
        const [menu, sections] = [all("select")[0], all("section")];
        menu.selectedIndex = {chosen};
        menu.dispatchEvent(new Event("change"));
        // One that is drawn later would grow, and push the chosen one down.
        const isDrawn = (index) => sections[index].querySelector(".graph") !== null;
        const top = Math.abs(Math.round(sections[{chosen}].getBoundingClientRect().top));
        return [top, isDrawn({chosen} - 1), isDrawn({chosen})];
    """
    assert browse(text, steps) == [0, True, True]


def test_the_lists_show_what_is_live_and_what_spills_with_the_source_as_text(browse, tmp_path):
    titles = browse(CROWDED, "return all('.values caption').map((each) => each.textContent);")
    assert [title.split()[0] for title in titles] == ["Live", "Spilled"]
    (tmp_path / "sums.cl").write_text("\n\n</script><b>q</b> = *p;\n", encoding="utf-8")
    sums = (Path(__file__).parents[1] / "ide/sums.mir").read_text(encoding="utf-8")
    steps = """
        click(all(".values td")[0]);
        return [all(".values td").slice(0, 4).map((each) => each.textContent), posted[0].line];
    """
    cells, line = browse(sums.replace("/built/elsewhere", str(tmp_path)), steps, state={})
    assert cells == ["4", "loop invariants", "sums.cl:3", "</script><b>q</b> = *p;"]
    assert "GLOBAL_LOAD_DWORDX4" in sums.splitlines()[line - 1]
