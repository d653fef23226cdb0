"""Every example runs, on the bundled sample or on planted data, and shows what it says."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib.image import imread
from numpy.testing import assert_array_equal

from skcrossmap.datasets import make_spaces
from skcrossmap.io import load_mapper, save_dictionary, save_embeddings

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def files(planted, tmp_path):
    """The planted spaces and their dictionaries as files, and the options that name the spaces."""
    save_embeddings(planted.source, tmp_path / "s.vec")
    save_embeddings(planted.target, tmp_path / "t.vec")
    for name, pairs in zip(["train", "test"], planted.dictionary.split(0.2, 0), strict=True):
        save_dictionary(pairs, tmp_path / f"{name}.txt")
    return "--source s.vec --target t.vec"


def tables(output):
    """Each Markdown table, as {title: {first cell: other cells}}."""
    found = {}
    for section in output.split("### ")[1:]:
        title, *lines = section.splitlines()
        rows = [line.strip("| ").split(" | ") for line in lines if line.startswith("|")]
        found[title] = {name: cells for name, *cells in rows[2:]}
    return found


def test_every_example_is_tested_and_listed():
    scripts = {path.name for path in EXAMPLES.glob("[!_]*.py")}
    for paths in Path(__file__).parent.rglob("test_*.py"), [EXAMPLES / "README.md"]:
        text = " ".join(path.read_text(encoding="utf-8") for path in paths)
        assert scripts <= set(re.findall(r"\w+\.py", text))


def test_translation(run_example):
    result = run_example("translation.py")
    assert re.search("^dog: .*hund", result.output, re.MULTILINE)
    assert result.report.precision_at[1] > 0.8
    assert_array_equal(
        load_mapper("en-de.npz").transform(result.X), result.mapper.transform(result.X)
    )


def test_pipeline_search(run_example):
    result = run_example("pipeline_search.py")
    assert result.search.best_params_["pca__n_components"] == 250
    assert result.report.precision_at[1] > 0.8


def test_figures(run_example):
    run_example("figures.py pictures")
    assert imread("pictures/alignment.png").std() > 0.01
    assert imread("pictures/retrieval.png").std() > 0.01


def test_artetxe_tables_on_the_sample(run_example):
    first, second, search = tables(
        run_example("artetxe_2016_tables.py --dimensions 10 150").output
    ).values()
    assert (len(first), len(second), list(search)) == (7, 5, ["10", "150"])
    assert first["Orthogonal"][1] == first["Original vectors"][1]  # A rotation keeps analogies.
    assert float(second["Artetxe et al. (2016)"][0]) > float(second["Mikolov et al. (2013)"][0])
    assert float(second["Faruqui and Dyer (2014), 150 dimensions"][0]) > 70


@pytest.mark.filterwarnings("ignore:The map is no better than chance")  # CCA in one dimension
def test_artetxe_tables_on_files(run_example, files, capsys):
    command = f"artetxe_2016_tables.py {files} --train train.txt"
    first, _, search = tables(run_example(f"{command} --test test.txt").output).values()
    assert first["Orthogonal"] == ["100.00", "-"]
    assert list(search) == list("12345678")
    with pytest.raises(SystemExit):
        run_example(command)
    assert "together" in capsys.readouterr().err


def test_nakashole_tables(run_example, files):
    options = "--dictionary train.txt --anchors s0 s1 --size 100 --plot study.png"
    result = run_example(f"nakashole_2018_tables.py {files} {options}")
    _, accuracy, similarity, control = tables(result.output).values()
    assert str(result.report) in result.output
    assert float(accuracy["s0"][0]) > 90
    assert similarity["s1"][1] == control["s1"][1] == "1.00"
    assert imread("study.png").std() > 0.01


def test_few_seeds(run_example):
    result = run_example("few_seeds.py")
    assert result.mapper.aligned_
    assert result.report.precision_at[1] > 0.7


def test_the_pivot_does_not_move(run_example):
    result = run_example("pivot_language.py")
    original = make_spaces(1000, 20, random_state=0).source.vectors
    assert_array_equal(result.shared["pivot"], original)
    assert len(result.mappers) == 3
    for mapper in result.mappers.values():
        assert len(mapper.induced_pairs_) > 500
        assert_array_equal(mapper.transform_target(original), original)
    assert min(result.scores.values()) > 0.9


def test_classifier_transfer(run_example):
    result = run_example("classifier_transfer.py")
    assert result.mapped > 0.85 > 0.6 > result.unmapped


def test_dask_cluster(tmp_path):
    command = [sys.executable, EXAMPLES / "dask_cluster.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    one_map, local_maps = map(float, re.findall(r"([\d.]+)%", done.stdout))
    assert local_maps > one_map + 20
    assert "Same as without Dask: True" in done.stdout
