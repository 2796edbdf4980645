import csv
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.stats import binomtest

import symmorse
from symmorse import survey
from symmorse.parallel import dask_cluster
from tests.commands import ask

SMALL = {"widths": "1-3-1", "samples": 24, "domain": "-3:3", "seed": 5}


def test_rows_agree_with_sign_changes_on_a_grid():
    result = survey(**SMALL, workers=1)
    x = np.linspace(-3, 3, 20001)[None]
    for row in result.rows:
        hidden, last = result.population.network(row.sample).layers
        height = last.W.floats @ np.tanh(hidden.W.floats @ x + hidden.b.floats)
        turns = np.count_nonzero(np.diff(np.sign(np.diff(height[0]))))
        assert (len(row.indices), row.morse_class) == (turns, "C2" if turns else "C1")
    assert 0 < result.classes["C1"] < 24


def test_the_result_does_not_depend_on_the_workers():
    alone = survey(**SMALL, workers=1)
    assert survey(**SMALL, workers=2) == alone
    with ThreadPoolExecutor(3) as executor:
        assert survey(**SMALL, executor=executor) == alone
    assert survey(**SMALL | {"seed": 6}, workers=1).rows != alone.rows


def test_an_interrupt_keeps_the_finished_rows():
    def interrupt(_, fraction):
        if fraction >= 0.5:
            raise KeyboardInterrupt

    cut = survey(**SMALL, workers=1, progress=interrupt)
    assert cut.rows == survey(**SMALL, workers=1).rows[:12]


def test_intervals_are_wilsons():
    result = survey(**SMALL, workers=1)
    for count in (0, 7, 24):
        expected = binomtest(count, 24).proportion_ci(method="wilson")
        assert result.interval(count) == pytest.approx(tuple(expected))


def test_components_as_json_csv_and_picture(tmp_path):
    options = ["--widths=2-4-2", "--activation=relu", "--samples=10", "--workers=1"]
    report = ask("survey", *options, "--csv", tmp_path / "a.csv", "--plot", tmp_path / "a.png")
    with open(tmp_path / "a.csv") as file:
        totals = [str(sum(map(int, row["components"].split()))) for row in csv.DictReader(file)]
    assert report["classes"] is None
    assert report["components"] == {total: totals.count(total) for total in totals} | {
        "undecided": 0
    }
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_dask_finishes_when_a_worker_is_killed():
    distributed = pytest.importorskip("distributed")
    options = SMALL | {"samples": 96}
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client:
        victims = list(client.run(os.getpid).values())[:1]

        def kill_midway(_, fraction):
            if fraction >= 0.1 and victims:
                os.kill(victims.pop(), signal.SIGKILL)

        with dask_cluster(cluster.scheduler_address) as executor:
            result = survey(**options, executor=executor, progress=kill_midway)
    assert not victims
    assert result == survey(**options, workers=1)


def test_betti_numbers_begin_with_the_components(tmp_path):
    result = symmorse.survey("2-8-2", "relu", 40, betti=True, workers=1)
    assert all(tuple(b[0] for b in row.betti) == row.components for row in result.rows)
    assert result.holes["0"] < 40 == sum(result.holes.values())
    result.save_csv(tmp_path / "rows.csv")
    assert (tmp_path / "rows.csv").read_text().splitlines()[0].endswith(",betti")
