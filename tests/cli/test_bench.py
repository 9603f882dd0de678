"""That the benchmark runs, and counts the right things. No test here depends on a speed."""

import json
from itertools import count, islice

import pytest

import multiagent_envs as mae
from multiagent_envs.cli import main
from multiagent_envs.cli.bench import SECTIONS, drivers
from multiagent_envs.cli.bench.sheet import AGAINST_PEERS, Sheet
from multiagent_envs.cli.bench.timing import Request


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as stopped:
        main(["bench", *arguments])
    return stopped.value.code, capsys.readouterr()


def test_every_section_gives_a_full_table(capsys):
    code, printed = run(capsys, "--env", "leduc-v0", "--seconds", "0.001", "--rounds", "1", "--json")
    report = json.loads(printed.out)
    assert code == (report["missed"] > 0)
    assert [sheet["name"] for sheet in report["sheets"]] == list(SECTIONS)
    for sheet in report["sheets"]:
        for row in sheet["rows"]:
            assert len(row) == len(sheet["headings"])
            assert all(cell > 0 for cell in row if isinstance(cell, float))


@pytest.mark.parametrize("arguments", [["pears"], ["--env", "ledoc-v0"], ["--rounds", "0"]])
def test_a_bad_request_is_refused_before_any_work(capsys, arguments):
    code, printed = run(capsys, *arguments)
    assert (code, printed.out, printed.err[:6]) == (2, "", "error:")


def test_every_driver_counts_the_same_turns_and_actions():
    """Every game of Oshi-Zumo has two actions a turn."""

    def units(driver):
        return {units for _, units in islice(driver, 30)}

    name = "oshi-zumo-v0"
    assert units(drivers.batch_steps(mae.make_batch(name, 5))) == {5}
    assert units(drivers.batch_steps(mae.make_batch(name, 5), per_agent=True)) == {10}
    assert units(drivers.rllib_steps(mae.make(name), per_agent=True)) == {2}
    assert units(drivers.parallel_steps(mae.make_parallel(name), per_agent=True)) == {2}
    assert units(drivers.aec_steps(mae.make_aec(name))) == {2}
    assert units(drivers.single_steps(mae.make_single(name))) == {1}
    assert units(drivers.vector_steps(mae.make_vector(name, 1))) == {0, 1}  # none on the step that resets


def test_a_missed_target_is_counted_and_marked():
    sheet = Sheet("name", "title", AGAINST_PEERS)
    for ours, theirs in ((999_999.0, 500_000.0), (2500.0, 1000.0), (5.0, None)):
        sheet.compare("work", ours, "peer", theirs, 2)
    assert sheet.misses == 1
    assert sheet.markdown().splitlines()[2:] == [
        "| work | 1M | peer | 500k | 2x (target 2, missed) |",
        "| work | 2.5k | peer | 1k | 2.5x (target 2) |",
        "| work | 5 | peer |  |  |",
    ]


def test_a_speed_up_compares_the_same_turns_when_they_grow_dearer():
    slow, fast = ((2.0 * turn, 1.0) for turn in count(1)), ((1.0 * turn, 1.0) for turn in count(1))
    assert Request(seconds=0.001).speed_up(slow, fast)[1] == pytest.approx(2)


def test_the_aec_driver_plays_on_while_dead_agents_wait():
    env = mae.make_aec("bomberman-v0")
    assert len(list(islice(drivers.aec_steps(env), 300))) == 300
    assert env.batch.state()["step"] < 300  # so it has seen the end of a round
