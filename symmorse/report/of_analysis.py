"""The reports on a network: its analysis, its values and a path."""

from collections.abc import Iterator, Sequence

from symmorse.analysis import Analysis, Evaluation
from symmorse.analysis.analyze import has_kinks
from symmorse.morse.result import CriticalPoint, CriticalPoints, MorseClass
from symmorse.networks import MLP, Architecture, Graph, Network, NeuralODE, architecture
from symmorse.networks.architecture import given_widths
from symmorse.regions.result import Count, DecisionPath, DecisionRegions
from symmorse.report import wording
from symmorse.report.of_topology import parts_of
from symmorse.report.outline import Cell, Formula, Marked, Outline, Section, Table, outline_of
from symmorse.report.wording import listing, title_of
from symmorse.statements import Check
from symmorse.verdict import Status


@outline_of.register(MLP | NeuralODE | Graph)
def of_network(network: Network) -> Outline:
    return Outline(title_of(network), [Formula(network)])


@outline_of.register(Analysis)
def of_analysis(analysis: Analysis) -> Outline:
    answer, listings = _findings(analysis)
    if window := analysis.window:
        on_window, listings = _findings(window)
        whole = f"all of R^{analysis.network.inputs}"
        reasons = [cell for cell in answer if cell not in on_window and isinstance(cell, str)]
        place = f"On the window {window.network.domain}: "
        answer = [
            *_led_by(place, on_window),
            "The window was chosen from the weights, and nothing is claimed outside it; "
            "--domain sets another.",
            *_led_by(f"On {whole}: ", [cell for cell in answer if isinstance(cell, Marked)]),
        ]
    if (window or analysis).is_open:
        answer.append(_next_try(window or analysis))
    sections = [*listings, _structure(analysis)]
    sections += [Section(f"Why {whole} stays open", reasons)] if window else []
    sections += [_theorems(analysis.theorems)] if analysis.theorems else []
    if notes := [*analysis.notes, *_hints(analysis)]:
        sections.append(Section("Notes", [wording.sentence(note) for note in notes]))
    chosen = "" if analysis.output is None else f", output {' − '.join(map(str, analysis.output))}"
    return Outline(title_of(analysis.network) + chosen, answer, sections)


def _findings(analysis: Analysis) -> tuple[list[Cell], list[Section]]:
    """The answers, with that to the user's question first, and the tables behind them."""
    answer: list[Cell] = []
    listings: list[Section] = []
    if analysis.constant:
        answer.append(Marked("The map is constant.", Status.PROVED))
    if analysis.regions:
        answer += _regions_answer(analysis.regions)
        listings += _components(analysis.regions)
        if (level := analysis.level) is not None:
            answer.append(f"Class 0 is where the output is below {level}, and class 1 where above.")
    if cells := analysis.critical_cells:
        lines, sections = parts_of(cells)
        answer, listings = [*answer, *lines], [*listings, *sections]
    if analysis.linear_regions is not None:
        regions = f"It has {wording.counted(analysis.linear_regions, 'linear region')}."
        answer.append(regions if answer else Marked(regions, Status.PROVED))
    critical = analysis.critical_points
    if critical and not (answer and has_kinks(analysis.network) and not critical.morse_class):
        answer += _morse_answer(critical)
        listings += _points(critical)
    return answer, listings


def _led_by(place: str, answer: list[Cell]) -> list[Cell]:
    def placed(cell: Cell) -> Cell:
        if not isinstance(cell, Marked):
            return cell
        return cell._replace(text=place + cell.text[:1].lower() + cell.text[1:])

    return list(map(placed, answer))


def _next_try(analysis: Analysis) -> str:
    network = analysis.network
    if network.inputs > (3 if analysis.regions else 6):
        return "Next, try a line or a plane: give two or three points with --through."
    if network.domain is None:
        return "Next, try a box, as in --domain=-2:2."
    return "Next, try a smaller box with --domain, or more time with --timeout."


def _hints(analysis: Analysis) -> Iterator[str]:
    if analysis.scalar is None:
        yield "For critical points, choose one output or a difference: --output 0 or 0-1."
    elif analysis.regions is None:
        yield "To read the output as two classes, give a threshold: --level 0 for a logit."


@outline_of.register(CriticalPoints)
def of_critical_points(result: CriticalPoints) -> Outline:
    return Outline(title_of(result.network), _morse_answer(result), [*_points(result)])


@outline_of.register(DecisionRegions)
def of_regions(result: DecisionRegions) -> Outline:
    return Outline(title_of(result.network), _regions_answer(result), [*_components(result)])


def _structure(analysis: Analysis) -> Section:
    network, form = analysis.network, analysis.normal_form
    kind = analysis.architecture
    facts: list[list[Cell]] = [
        ["architecture", kind or "branched, so outside the papers' kinds"],
        ["widths", wording.widths(given_widths(network))],
    ]
    if network.widths != given_widths(network):
        counted = "each layer without a plain one after it gets an identity W̃"
        facts.append(["the paper's widths", f"{wording.widths(network.widths)}: {counted}"])
    if kind and analysis.scalar and analysis.scalar.widths != network.widths:
        chosen = analysis.scalar
        facts.append(["chosen output", _shape(architecture(chosen), given_widths(chosen))])
    if form and form.is_unchanged:
        facts.append(["normal form", "the network itself: every matrix has full rank"])
    elif form:
        facts.append(["normal form", _shape(architecture(form.widths), form.widths)])
    elif isinstance(network, MLP):
        facts.append(["normal form", "none: a matrix or a product of two is zero"])
    if analysis.existence is not None:
        verdict = analysis.existence
        facts.append(["flow reaches T", Marked(str(verdict), verdict.status)])
    facts.append(["constant", {True: "yes", False: "no", None: "undecided"}[analysis.constant]])
    ranks = [
        [
            str(number),
            W.size_text,
            str(rank),
            _margin(W.distance_to_lower_rank(), W.has_full_rank()),
        ]
        for number, (W, rank) in enumerate(zip(analysis.matrices, analysis.ranks, strict=True), 1)
    ]
    header = ["layer", "size", "exact rank", "distance to lower rank"]
    return Section("Structure", [Table(facts), Table(ranks, header)])


def _shape(kind: Architecture, widths: Sequence[int]) -> str:
    return f"{kind}, widths {wording.widths(widths)}"


def _margin(distance: float, is_full: bool) -> str:
    # Shrunk by more than rounding to three digits can add, so it stays a lower bound.
    return "deficient" if not is_full else f"≥ {distance * 0.994:.3g}" if distance else "> 0"


def _theorems(checks: tuple[Check, ...]) -> Section:
    words = {
        Status.PROVED: "applies",
        Status.REFUTED: "does not apply",
        Status.UNDECIDED: "undecided",
    }
    rows: list[list[Cell]] = []
    for check in checks:
        verdict = check.applies
        detail = str(check.theorem.certifies) if verdict.is_proved else verdict.reason
        word = words[verdict.status]
        rows.append(
            [check.theorem.id, word if verdict.is_refuted else Marked(word, verdict.status), detail]
        )
    return Section("Theorems", [Table(rows)])


def _morse_answer(result: CriticalPoints) -> list[Cell]:
    points = wording.counted(len(result.points), "critical point")
    if result.morse_class == MorseClass.C1:
        text = "Class C1: there is no critical point."
    elif result.morse_class == MorseClass.C2:
        listed = f"exactly {points}, " if result.complete else "its critical points are "
        text = f"Class C2: {listed}{'' if len(result.points) == 1 else 'all '}non-degenerate."
    elif result.morse_class == MorseClass.C3:
        text = "Class C3: there is a degenerate critical point."
    else:
        text = "No Morse class is proved." + (f" Proved so far: {points}." if result.points else "")
    headline = Marked(text, Status.PROVED if result.morse_class else Status.UNDECIDED)
    return [headline, *map(wording.sentence, [wording.grounds(result.verdict), *result.notes])]


def kind_of(point: CriticalPoint) -> str:
    if point.index is None:
        return "degenerate"
    return {0: "minimum", len(point.x): "maximum"}.get(point.index, "saddle")


def _points(result: CriticalPoints) -> Iterator[Section]:
    rows = [
        [
            wording.point(point.exact or point.x),
            wording.number(point.value[0] / 2 + point.value[1] / 2),
            "none" if point.index is None else str(point.index),
            kind_of(point),
        ]
        for point in result.points
    ]
    items: list[Cell | Table] = [*listing(rows, ["x", "value", "index", "kind"])]
    if result.open_boxes:
        items.append(f"Boxes still open: {len(result.open_boxes):,}.")
    if items:
        title = "Critical points" if result.complete else "Critical points (there may be more)"
        yield Section(title, items)


def _count(count: Count) -> str:
    if count.least == count.most:
        return str(count.least)
    if count.most is None:
        return f"at least {count.least}" if count.least else "unknown"
    return f"{count.least} to {count.most}"


def _regions_answer(result: DecisionRegions) -> list[Cell]:
    counts = ", ".join(map(_count, result.bounds))
    if not result.complete and len(set(result.bounds)) == 1 and result.bounds[0].least:
        counts = f"{_count(result.bounds[0])} each"
    status = Status.PROVED if result.complete else Status.UNDECIDED
    return [
        Marked(f"Components per class: {counts}.", status),
        wording.sentence(wording.grounds(result.verdict)),
    ]


def _components(result: DecisionRegions) -> Iterator[Section]:
    names = wording.piece_names(piece.label for piece in result.components)
    rows = [
        [str(piece.label), next(names), wording.point(piece.point)] for piece in result.components
    ]
    if rows:
        title = "Components" if result.complete else "Components (there may be more)"
        yield Section(title, [*listing(rows, ["class", "piece", "a point inside"])])


@outline_of.register(Evaluation)
def of_evaluation(result: Evaluation) -> Outline:
    shown = result.exact if result.exact and len(str(result.exact)) < 60 * len(result.exact) else ()
    values = map(str, shown) if shown else (value.str(17) for value in result.values)
    answer: list[Cell] = [f"output {k} = {value}" for k, value in enumerate(values)]
    if result.determinant is not None:
        answer.append(f"det ∂h(T)/∂h(0) = {result.determinant.str(17)}")
    title = f"{result.network} at {wording.point(result.x)}"
    return Outline(title, [*answer, *map(wording.sentence, result.notes)])


@outline_of.register(DecisionPath)
def of_path(result: DecisionPath) -> Outline:
    vertices = result.vertices or ()
    segments = wording.counted(len(vertices) - 1, "segment")
    text = {
        Status.PROVED: f"A path of {segments} stays in class {result.label}.",
        Status.REFUTED: "No path inside one class joins these points.",
        Status.UNDECIDED: "No path was found, and none is excluded.",
    }[result.verdict.status]
    answer: list[Cell] = [
        Marked(text, result.verdict.status),
        wording.sentence(wording.grounds(result.verdict)),
    ]
    rows = [[str(k), wording.point(vertex)] for k, vertex in enumerate(vertices)]
    sections = [Section("Vertices", [*listing(rows, ["", "x"])])] if rows else []
    return Outline(title_of(result.network), answer, sections)
