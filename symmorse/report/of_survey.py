"""The report on a survey."""

from symmorse.report import wording
from symmorse.report.outline import Cell, Marked, Outline, Section, Table, outline_of
from symmorse.surveys import Survey
from symmorse.verdict import Status


@outline_of.register(Survey)
def of_survey(result: Survey) -> Outline:
    population, done = result.population, len(result.rows)
    place = population.domain or f"R^{population.widths[0]}"
    shape = f"{wording.widths(population.widths)} {population.activation}"
    answer: list[Cell] = [
        f"Weights and biases are normal with standard deviation {population.scale:g}, "
        f"from seed {population.seed}."
    ]
    if done < result.samples:
        answer.append(Marked(f"Stopped after {done:,} of {result.samples:,}.", Status.UNDECIDED))
    sections = []
    for title, name, tally in [
        ("Morse classes", "class", result.classes),
        ("Critical points", "points", result.critical_points),
        ("Components, over all classes", "components", result.components),
        ("Holes: the Betti numbers above b₀, over all classes", "holes", result.holes),
    ]:
        if tally and done:
            rows = [
                [key, f"{n:,}", f"{n / done:.1%}", "{:.1%} to {:.1%}".format(*result.interval(n))]
                for key, n in tally.items()
            ]
            sections.append(
                Section(title, [Table(rows, [name, "networks", "share", "95% interval"])])
            )
    return Outline(
        f"{wording.counted(done, f'random {shape} network')} on {place}", answer, sections
    )
