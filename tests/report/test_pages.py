import os
import re
import shutil

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

import symmorse
from symmorse import MLP, Budget, example
from symmorse.files import replacing
from tests.commands import CASES, run

matplotlib.use("agg")

HOSTILE = '<img src=x onerror="document.title=1"> $\\frac{ & </title>'


def axes_of(result):
    return symmorse.plot(result, ax=Figure().subplots())


def marks(ax):
    return {line.get_label(): len(line.get_xdata()) for line in ax.lines}


def test_critical_points_are_marked_by_index():
    ax = axes_of(symmorse.critical_points(example("himmelblau")))
    assert marks(ax) == {"minimum (index 0)": 4, "saddle (index 1)": 4, "maximum (index 2)": 1}


def test_undecided_boxes_are_drawn():
    network = symmorse.load(CASES / "morse" / "gauss-2-64-64-tanh.json")
    ax = axes_of(symmorse.critical_points(network, timeout=Budget(steps=300)))
    assert "undecided" in ax.get_legend_handles_labels()[1]


def test_each_component_has_a_label():
    ax = axes_of(symmorse.decision_regions(example("rings")))
    assert sorted(text.get_text() for text in ax.texts) == ["0a", "0b", "0c", "0d", "1a", "1b"]


def test_a_piece_far_away_is_in_view():
    found = symmorse.decision_regions(CASES / "small-regions" / "trap-far-component.json")
    assert axes_of(found).get_xlim()[1] > 1e9


def test_the_normal_form_stands_beside_the_architecture():
    ax = axes_of(example("deficient"))
    assert "".join(t.get_text() for t in ax.texts if t.get_text().isdigit()) == "2233112131"
    assert "bottleneck" in marks(ax)


def test_trajectories_end_where_the_proved_flow_does():
    network = example("pendulum")
    colours = axes_of(network).collections[0].get_array()
    assert colours[-1] == pytest.approx(symmorse.evaluate(network, ["5/2"]).floats[0], abs=1e-5)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "old.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "old.txt") as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("old.txt", "old")]


def test_notebook_display_keeps_text_as_text():
    shown = MLP(example("narrow").layers, name=HOSTILE)._repr_html_()
    assert "<mtable" in shown
    assert "<img" not in shown


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=chromium)
        yield launched
        launched.close()


@pytest.mark.parametrize(
    ("arguments", "answer"),
    [
        (["analyze"], "Class C3"),
        (["check", "KK-3.25b"], "The hypotheses hold"),
        (["reproduce", "KK-3.12"], "normal form"),
    ],
)
def test_pages_work_offline_in_a_browser(browser, tmp_path, arguments, answer):
    symmorse.save(MLP(example("bottleneck").layers, name=HOSTILE), tmp_path / "net.json")
    network = [] if "reproduce" in arguments else [tmp_path / "net.json"]
    assert run(*arguments, *network, "--html", tmp_path / "page.html").status == 0
    page, requests = browser.new_context(offline=True).new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "page.html").as_uri())

    assert [os.path.basename(url) for url in requests if url[:5] != "data:"] == ["page.html"]
    assert answer in page.inner_text("#answer")
    parts = (
        ["#answer", "body > img", "#grounds", "#derivation"] if network else ["#answer", "#grounds"]
    )
    tops = [page.locator(part).bounding_box()["y"] for part in parts]
    assert tops == sorted(tops)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 300)")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    # Typeset, a fraction or a matrix is taller than a line.
    heights = "[...document.querySelectorAll('math')].map(m => m.getBoundingClientRect().height)"
    assert max(page.evaluate(heights)) > 30
    if arguments == ["analyze"]:
        assert HOSTILE in page.inner_text("h1")


FOLD = MLP.of([[[1, 1], [-1, -1]], [[1, 1], [0, 0]]], activation="relu", domain=(-1, 1))
"""|x₁ + x₂| against 0: one class, cut in two by a tie."""


def test_a_tie_between_two_pieces_of_one_class_shows():
    ax = axes_of(symmorse.decision_regions(FOLD))
    image = ax.images[0].get_array()
    colours = {tuple(image[row, column]) for row, column in [(50, 50), (250, 249), (450, 450)]}
    assert len(colours) == 3
    assert "a tie between pieces" in [text.get_text() for text in ax.get_legend().get_texts()]
    assert all(abs(sum(text.get_position())) > 0.7 for text in ax.texts)


def test_a_name_lies_in_its_own_class():
    network = example("rings")
    for text in axes_of(symmorse.decision_regions(network)).texts:
        place = getattr(text, "xy", text.get_position())
        assert symmorse.regions.label_at(network, place) == int(text.get_text()[0])


def test_a_surface_lies_on_its_level_set():
    from symmorse.report.plots import surfaces

    sides = np.array([[-2.0, 2], [-1.5, 3], [-4, 2]])
    faces = surfaces.quadrilaterals(1 - np.square(surfaces.lattice(sides)).sum(0), sides)
    assert np.linalg.norm(faces, axis=2) == pytest.approx(1, abs=0.02)
    normals = np.cross(faces[:, 2] - faces[:, 0], faces[:, 3] - faces[:, 1])
    assert abs(np.vecdot(normals, faces.mean(1)).sum()) / 6 == pytest.approx(
        4 / 3 * np.pi, rel=0.03
    )


def test_a_whole_critical_curve_is_drawn():
    crater = MLP.of([[[1, 0], [0, 1]], [[1, 1]], [[1]]], [[0, 0], [-1], [0]], "square", (-2, 2))
    (curve,) = [k for k in axes_of(symmorse.critical_points(crater)).lines if "∇" in k.get_label()]
    radii = np.hypot(*curve.get_data())
    assert (abs(radii - 1) < 0.03).sum() > 300 and ((abs(radii - 1) < 0.03) | (radii < 0.03)).all()


@pytest.mark.parametrize(
    ("result", "title"),
    [
        (lambda: symmorse.analyze(FOLD, output=0), "Critical vertices"),
        (lambda: symmorse.analyze(CASES / "regions" / "integer-3-8-8-3.json"), "Components"),
        (lambda: symmorse.analyze(CASES / "regions" / "iris-4-16-16-3.json"), "central plane"),
        (lambda: symmorse.analyze(example("narrow")), "Class C1"),
        (lambda: symmorse.LayerByLayer(FOLD), "The domain"),
        (lambda: symmorse.Graph((x := symmorse.Input(2)) + x.apply("tanh")), "Architecture"),
    ],
)
def test_the_first_picture_shows_the_answer(result, title):
    assert title in axes_of(result()).get_title()


def stops_of(browser, path):
    """What the page shows as its slider is moved by the keyboard, from one end to the other."""
    page = browser.new_context(offline=True).new_page()
    page.goto(path.as_uri())
    slider, shown = page.locator("input[type=range]"), []
    slider.press("Home")
    for _ in range(int(slider.get_attribute("max")) + 1):
        shown.append(" ".join(page.locator(".stop:visible").inner_text().split()))
        slider.press("ArrowRight")
    return shown


def test_a_slider_moves_through_the_levels(browser, tmp_path):
    wells = MLP.of([[[1]], [[1]], [[1]]], [[0], [-1], [0]], "square", (-2, "3/2"))  # (x² − 1)²
    symmorse.save_html(symmorse.analyze(wells), tmp_path / "page.html")
    counts = [re.findall(r"has (\d)", text) for text in stops_of(browser, tmp_path / "page.html")]
    assert ["".join(pair) for pair in counts] == ["01", "23", "12", "11", "10"]


def test_a_slider_moves_through_a_parameter_in_a_notebook_too(browser, tmp_path):
    family = MLP.of([[[1], [1]], [[1, "a"]]], activation=["tanh", "identity"], domain=(-9, 9))
    shown = symmorse.analyze(family, vary={"a": (-2, "-1/2")})._repr_html_()
    (tmp_path / "cell.html").write_text(f"<meta charset=utf-8>{shown}", "utf-8")
    first, second = stops_of(browser, tmp_path / "cell.html")
    assert "−2 < a < −1" in first and "C1" in first and "< a < −0.5" in second and "C2" in second


@pytest.mark.parametrize("name", ["himmelblau", "wave"])
def test_the_ranges_of_levels_agree_with_the_region_engine(name):
    from symmorse.analysis.levels import level_ranges

    ranges = level_ranges(network := example(name), Budget())
    for low, high, *counts in ranges[1:-1:3]:
        assert symmorse.decision_regions(network, level=(low + high) / 2).counts == counts
    assert len(ranges) > 5
